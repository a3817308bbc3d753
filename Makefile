PYTHON ?= python3
VENV ?= .venv
WORK ?= .bench
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)

# The install compiles nothing ahead, so without this each process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-fast lint docs bench

demo: install
	@$(BIN)/refdesk demo

install: $(VENV)/installed

# Three processes keep two cores busy, since each often waits for a server.
test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

# The tests that need no server and load no model.
test-fast: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not (server or model or slow)'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python -m docs.generate

# This takes about three hours on two cores. docs/performance.md says how to run a part.
bench: install
	$(PIP) --constraint constraints.txt --editable '.[bench]'
	for name in versus baseline load api channels scale peer_recall; do $(BIN)/python -m bench.$$name --work $(WORK) || exit; done
	for name in api_clients model_servers; do $(BIN)/python -m bench.$$name --work $(WORK) || exit; done
	for name in listing directory calls formats encodings; do $(BIN)/python -m bench.$$name || exit; done

# On Linux the default torch brings gigabytes of CUDA. Without an NVIDIA GPU, take a CPU build if pip
# sees one, else through uv, which knows where they are published. The default is the last resort.
$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Refdesk needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	@echo "Installing Refdesk into $(VENV). This takes a few minutes, once."
	@$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
		$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null \
		|| { $(PIP) uv && $(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --torch-backend cpu '$(TORCH)'; } \
		|| echo "No CPU build of torch is within reach, so the larger default build is installed."; \
	fi
	@$(PIP) --no-compile --constraint constraints.txt --editable '.[dev]'
	@touch $@
