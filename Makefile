PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e
EXTRAS := local,rag,tune,cluster,pandas,bedrock,dev

.PHONY: install demo test quick lint stub

install: .venv/installed-all

demo: .venv/installed-local
	$(BIN)/podium eval examples/tickets.csv --prompt examples/queues.txt --shots 4 \
		-m 135M=hf/HuggingFaceTB/SmolLM2-135M-Instruct \
		-m 360M=hf/HuggingFaceTB/SmolLM2-360M-Instruct

# Many tests start a process, which compiles Podium again if Python is told to save no bytecode.
test: install
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

quick: install
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile -m "not slow"

stub: install
	$(BIN)/python -m tests.support.stub

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# Each marker file records an install, so that nothing is installed again until a list changes.
.venv/installed-all: pyproject.toml constraints.txt | .venv/created
	$(INSTALL) ".[$(EXTRAS)]"
	@touch .venv/installed-local $@

.venv/installed-local: pyproject.toml constraints.txt | .venv/created
	$(INSTALL) ".[local]"
	@touch $@

.venv/created:
	@$(PYTHON) -c "import sys; sys.exit('Podium needs Python 3.11 or newer: make PYTHON=python3.11' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .venv
	@touch $@
