PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet --disable-pip-version-check

# Without cached bytecode, each command compiles numpy, scipy and the rest again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmark site

demo: .venv/.core
	$(BIN)/subnom demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict subnom_db
	$(BIN)/lint-imports --no-logo

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks

site: .venv/.dev
	$(BIN)/python -m sphinx --quiet --fail-on-warning docs build/site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -c constraints.txt -e '.[dev]'
	touch $@ .venv/.core

.venv/.torch: .venv/.dev
	$(INSTALL) -c constraints.txt -e '.[dev,torch]'
	touch $@
