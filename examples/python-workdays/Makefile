DIST ?= dist
VENV ?= .venv
STUBS ?= stubs
PROTO ?= ../../proto

# A confined plugin can't read your home, so it runs on the system's Python, which workdays.py also names.
SYSTEM_PYTHON = /usr/bin/python3
PROTOC = PATH="$(VENV)/bin:$$PATH" python -m grpc_tools.protoc -I "$(PROTO)" reef/v1/message.proto reef/v1/plugin.proto reef/v1/tools.proto

.PHONY: build tools lint clean

# Bytecode is checked by hash, because installing changes the files' times.
build: tools
	"$(VENV)/bin/pip" --python $(SYSTEM_PYTHON) install --quiet --upgrade --no-compile --target "$(DIST)" -r requirements.txt
	$(PROTOC) --python_out="$(DIST)" --grpc_python_out="$(DIST)"
	$(SYSTEM_PYTHON) -m compileall -q --invalidation-mode checked-hash "$(DIST)"
	cp plugin.toml workdays.py "$(DIST)"

tools:
	test -x "$(VENV)/bin/pip" || python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet -r requirements-dev.txt

lint: tools
	mkdir -p "$(STUBS)"
	$(PROTOC) --mypy_out=quiet:"$(STUBS)" --mypy_grpc_out=quiet:"$(STUBS)"
	"$(VENV)/bin/ruff" check --no-cache workdays.py
	"$(VENV)/bin/ruff" format --no-cache --check workdays.py
	MYPYPATH="$(STUBS)" "$(VENV)/bin/mypy" --strict --cache-dir=/dev/null workdays.py

clean:
	rm -rf dist stubs .venv
