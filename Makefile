# Not from the environment, where BIN may name a folder of the user's that make clean would delete.
BIN = bin
# The benchmark's harness is kept outside this repository.
RACE ?= $(firstword $(wildcard ../race ../*/race))
GOLANGCI_LINT ?= golangci-lint
BUF ?= buf
PACKAGES ?= ./...
FUZZTIME ?= 10s
SOAK_MESSAGES ?= 100000
SOAK_CONVERSATIONS ?= 1000
VERSION ?= $(shell scripts/release/version.sh)

# For make dist. An empty NFPM leaves out deb and rpm.
DIST ?= dist
ALL_PLATFORMS = linux/amd64 linux/arm64 linux/arm linux/riscv64 darwin/arm64 darwin/amd64 windows/amd64
PLATFORMS ?= $(ALL_PLATFORMS)
FLAVOURS ?= minimal full
NFPM ?= nfpm

# The first tag leaves out gRPC's debugging pages, which every process would otherwise set up as it starts.
# The second chooses Matrix's encryption in pure Go.
TAGS = -tags=grpcnotrace,goolm
BUILD = CGO_ENABLED=0 go build $(TAGS) -ldflags='-s -w'
HOST_LDFLAGS = -s -w -X github.com/reef/reef/host/internal/control.Version=$(VERSION)

# A program holds several plugins that share their libraries, or one whose libraries the others should not pay for.
BUNDLES = core chat mail web boards skill/browser skill/documents
SINGLES = service/terminal service/installer service/migrate service/author service/prometheus service/otel service/acp service/restapi service/webconsole service/workbench \
	channel/discord channel/matrix channel/whatsapp channel/nostr provider/gemini provider/bedrock memory/postgres \
	skill/mcp
# Those to build besides the host, the WASM runner and core.
PLUGINS = $(BUNDLES) $(SINGLES)

# Make would expand a $ in the message.
unexport MSG
run: export REEF_MESSAGE := $(value MSG)

.PHONY: build run install uninstall dist portable test soak fuzz lint generate config-reference bench clean $(BUNDLES) $(SINGLES)

build: core $(PLUGINS)
	@$(BUILD) -ldflags='$(HOST_LDFLAGS)' -o '$(BIN)'/host ./host
	@$(BUILD) -o '$(BIN)'/plugins/reef-wasm ./plugins/wasm
	@$(if $(filter service/author,$(PLUGINS)),scripts/pack-sdk.sh '$(BIN)'/plugins/author)

$(BUNDLES):
	@$(BUILD) -o '$(BIN)'/plugins/reef-$(@F) ./plugins/$@
	@'$(BIN)'/plugins/reef-$(@F) manifests '$(BIN)'/plugins
	@$(if $(filter boards,$@),cp -R examples/firmware '$(BIN)'/plugins/hardware/)

$(SINGLES):
	@$(BUILD) -o '$(BIN)'/plugins/$(@F)/reef-$(@F) ./plugins/$@
	@'$(BIN)'/plugins/$(@F)/reef-$(@F) manifest > '$(BIN)'/plugins/$(@F)/plugin.toml

run:
	@test -x '$(BIN)'/host || echo 'Building Reef. The first time takes a few minutes.' >&2
	@$(MAKE) --no-print-directory build MSG= >&2
	@if [ -n "$$REEF_MESSAGE" ]; then exec '$(BIN)'/host agent -m "$$REEF_MESSAGE"; else exec '$(BIN)'/host agent; fi

# It builds anew, since BIN may hold plugins that are no more. PREFIX and DESTDIR reach the script through the environment.
install:
	@echo 'Building Reef. The first time takes a few minutes.'
	@built=$$(mktemp -d) && trap 'rm -rf "$$built"' EXIT && \
		$(MAKE) --no-print-directory build BIN="$$built" && scripts/release/install.sh "$$built"

uninstall:
	@scripts/release/install.sh --uninstall

dist:
	@$(foreach name,DIST ALL_PLATFORMS PLATFORMS FLAVOURS NFPM VERSION PLUGINS TAGS HOST_LDFLAGS MAKE,$(name)='$($(name))') scripts/release/dist.sh

portable:
	CGO_ENABLED=0 go run ./scripts/typecheck '$(PLATFORMS)' $(TAGS) ./host $(addprefix ./plugins/,wasm $(PLUGINS))

test:
	CGO_ENABLED=$(if $(filter -race,$(TESTFLAGS)),1,0) RAPID_SEED=$${RAPID_SEED:-1} RAPID_NOFAILFILE=true go test $(TAGS) -count=1 $(TESTFLAGS) $(PACKAGES)

soak:
	@$(MAKE) --no-print-directory build PLUGINS='service/acp service/restapi'
	CGO_ENABLED=0 REEF_TEST_BIN=$(abspath $(BIN)) SOAK_MESSAGES=$(SOAK_MESSAGES) SOAK_CONVERSATIONS=$(SOAK_CONVERSATIONS) \
		go test $(TAGS) -count=1 -v -timeout 0 -parallel 1 -run '^(TestSoak|TestLimitsThroughEachWayIn|TestAFullDaemonLeavesMessagesWithTheirService)$$' ./host/e2e

fuzz:
	@scripts/fuzz.sh $(FUZZTIME) '$(TAGS) $(TESTFLAGS)' $(PACKAGES)

lint:
	CGO_ENABLED=0 $(GOLANGCI_LINT) run --build-tags grpcnotrace,goolm
	cd proto && $(BUF) lint && $(BUF) format --diff --exit-code

generate:
	cd proto && $(BUF) generate
	@# A WASM plugin needs the messages, and must not link gRPC.
	@for f in proto/reefv1/*_grpc.pb.go; do { printf '//go:build !wasm\n\n'; cat $$f; } > $$f.new && mv $$f.new $$f; done
	CGO_ENABLED=0 go test $(TAGS) ./plugins/service/internal/webkit -run TestTypesFollowTheProtocol -update

# The schema comes from the built programs.
config-reference:
	CGO_ENABLED=0 go test $(TAGS) -count=1 ./host/e2e -run TestConfigReference -update-reference

bench: build
	@scripts/bench.sh '$(BIN)' '$(RACE)' $(RACEFLAGS)

clean:
	rm -rf '$(BIN)'
