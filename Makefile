# Each target sets up .venv by itself. TORCH picks a build of torch, as in `make demo TORCH=torch==2.13.0`.
PYTHON ?= python3
TORCH ?= torch
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/obby demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet '$(TORCH)' --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev]'
	touch $@ .venv/.installed
