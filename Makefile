BIN ?= bin
# The benchmark's harness is kept outside this repository.
RACE ?= $(firstword $(wildcard ../race ../*/race))
GOLANGCI_LINT ?= golangci-lint
BUF ?= buf

# The first tag leaves out gRPC's debugging pages, which every process would otherwise set up as it starts.
# The second chooses Matrix's encryption in pure Go.
TAGS = -tags=grpcnotrace,goolm
BUILD = CGO_ENABLED=0 go build $(TAGS) -ldflags='-s -w'

# Each of these has libraries that the others should not pay for, and so a program of its own.
HEAVY_PLUGINS = service/terminal service/installer service/author skill/mcp service/prometheus service/otel service/acp service/restapi service/webconsole channel/discord channel/matrix provider/gemini memory/postgres provider/bedrock channel/whatsapp channel/nostr skill/documents skill/datasheet

# Make would expand a $ in the message.
unexport MSG
run: export REEF_MESSAGE := $(value MSG)

.PHONY: build run test lint generate bench clean

build:
	@$(BUILD) -o $(BIN)/host ./host
	@$(BUILD) -o $(BIN)/plugins/reef-wasm ./plugins/wasm
	@$(BUILD) -o $(BIN)/plugins/reef-core ./plugins/core
	@$(BIN)/plugins/reef-core manifests $(BIN)/plugins
	@$(BUILD) -o $(BIN)/plugins/reef-chat ./plugins/chat
	@$(BIN)/plugins/reef-chat manifests $(BIN)/plugins
	@$(BUILD) -o $(BIN)/plugins/reef-mail ./plugins/mail
	@$(BIN)/plugins/reef-mail manifests $(BIN)/plugins
	@$(BUILD) -o $(BIN)/plugins/reef-browser ./plugins/skill/browser
	@$(BIN)/plugins/reef-browser manifests $(BIN)/plugins
	@$(BUILD) -o $(BIN)/plugins/reef-web ./plugins/web
	@$(BIN)/plugins/reef-web manifests $(BIN)/plugins
	@$(BUILD) -o $(BIN)/plugins/reef-boards ./plugins/boards
	@$(BIN)/plugins/reef-boards manifests $(BIN)/plugins
	@cp -R examples/firmware $(BIN)/plugins/hardware/
	@set -e; for plugin in $(HEAVY_PLUGINS); do \
		name=$${plugin##*/}; \
		$(BUILD) -o $(BIN)/plugins/$$name/reef-$$name ./plugins/$$plugin; \
		$(BIN)/plugins/$$name/reef-$$name manifest > $(BIN)/plugins/$$name/plugin.toml; \
	done
	@$(if $(filter service/author,$(HEAVY_PLUGINS)),scripts/pack-sdk.sh $(BIN)/plugins/author)

run:
	@test -x $(BIN)/host || echo 'Building Reef. The first time takes a minute or two.' >&2
	@$(MAKE) --no-print-directory build MSG= >&2
	@if [ -n "$$REEF_MESSAGE" ]; then exec $(BIN)/host agent -m "$$REEF_MESSAGE"; else exec $(BIN)/host agent; fi

test:
	CGO_ENABLED=$(if $(filter -race,$(TESTFLAGS)),1,0) RAPID_SEED=$${RAPID_SEED:-1} RAPID_NOFAILFILE=true go test $(TAGS) -count=1 $(TESTFLAGS) ./...

lint:
	CGO_ENABLED=0 go vet $(TAGS) ./...
	CGO_ENABLED=0 $(GOLANGCI_LINT) run --build-tags grpcnotrace,goolm
	cd proto && $(BUF) lint && $(BUF) format --diff --exit-code

generate:
	cd proto && $(BUF) generate
	@# A WASM plugin needs the messages, and must not link gRPC.
	@for f in proto/reefv1/*_grpc.pb.go; do { printf '//go:build !wasm\n\n'; cat $$f; } > $$f.new && mv $$f.new $$f; done
	CGO_ENABLED=0 go test $(TAGS) ./plugins/service/internal/webkit -run TestTypesFollowTheProtocol -update

bench: build
	@scripts/bench.sh $(BIN) '$(RACE)' $(RACEFLAGS)

clean:
	rm -rf $(BIN)
