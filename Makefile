PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find graphpred chem -name '*.py')

.PHONY: demo test lint
demo: .venv/installed .venv/compiled
	$(BIN)/graphpred demo

test: .venv/installed-dev .venv/compiled
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# numba's cache notices a change to a function's own file, but not to the files that it calls.
.venv/compiled: $(shell grep -lE '^@(hot|inner|kernel)' $(SOURCES)) | $(BIN)/python
	find graphpred chem -name '*.nb[ic]' -delete
	touch $@
