# Needs only Python 3.11 or later, make and git. Everything is installed into .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/python -m uv pip install --quiet --python $(BIN)/python
CONTAINERS := PYTHONPATH=tests $(BIN)/python -m support.containers.run
NODE_MODULES := sidebar/node_modules/.package-lock.json
# An editable install leaves data files out.
LINK_SIDEBAR := mkdir -p .venv/share/jupyter/labextensions .venv/etc/jupyter/jupyter_server_config.d \
	&& ln -sfn "$(CURDIR)/sidebar/bundle" .venv/share/jupyter/labextensions/deerflow-nb \
	&& ln -sf "$(CURDIR)/jupyter-config/deerflow_nb.json" .venv/etc/jupyter/jupyter_server_config.d/
export PATH := $(BIN):$(PATH)
export UV_COMPILE_BYTECODE ?= 1

.PHONY: demo lab test test-cluster lint sidebar benchmark

demo: .venv/demo.installed
	$(BIN)/python notebooks/demo.py

lab: .venv/demo.installed
	$(BIN)/jupyter lab notebooks/tour.ipynb $(if $(filter 0,$(shell id -u)),--allow-root)

test: .venv/dev.installed
	$(BIN)/python tests/support/prerequisites.py
	$(BIN)/python -m compileall -q deerflow_nb magics tests/support
	$(CONTAINERS) --engine -- $(BIN)/pytest -q -n 2 --dist loadgroup $(ARGS)

test-cluster: .venv/dev.installed
	$(CONTAINERS) --cluster -- $(BIN)/pytest -q tests/sandbox -k kubernetes $(ARGS)

lint: .venv/dev.installed $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix sidebar run check

sidebar: .venv/dev.installed $(NODE_MODULES)
	npm --prefix sidebar run build

benchmark: .venv/dev.installed
	$(INSTALL) scipy scikit-learn statsmodels
	$(BIN)/python benchmarks/speed/compare.py $(ARGS)

$(NODE_MODULES): sidebar/package-lock.json
	npm --prefix sidebar ci --no-audit --no-fund

.venv/uv.installed:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@touch $@

.venv/demo.installed: pyproject.toml .venv/uv.installed
	$(INSTALL) -e '.[lab,local]'
	@$(LINK_SIDEBAR)
	@touch $@

.venv/dev.installed: pyproject.toml .venv/uv.installed
	$(INSTALL) -e '.[dev]'
	@$(LINK_SIDEBAR)
	@touch $@
