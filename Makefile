# Needs only Python 3.11 or later, make and git. Everything is installed into .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/python -m uv pip install --quiet --compile-bytecode --python $(BIN)/python
export PATH := $(BIN):$(PATH)

.PHONY: demo lab test lint benchmark

demo: .venv/demo.installed
	$(BIN)/python notebooks/demo.py

lab: .venv/demo.installed
	$(BIN)/jupyter lab notebooks/tour.ipynb $(if $(filter 0,$(shell id -u)),--allow-root)

test: .venv/dev.installed
	$(BIN)/python tests/support/prerequisites.py
	$(BIN)/pytest -q -n 2 --dist worksteal $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev.installed
	$(BIN)/python benchmarks/speed/compare.py $(ARGS)

.venv/uv.installed:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@touch $@

.venv/demo.installed: pyproject.toml .venv/uv.installed
	$(INSTALL) -e '.[lab,local]'
	@touch $@

.venv/dev.installed: pyproject.toml .venv/uv.installed
	$(INSTALL) -e '.[dev]'
	@touch $@
