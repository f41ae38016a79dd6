PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint setup

run: setup
	$(BIN)/mien app

test: setup
	$(BIN)/pytest

lint: setup
	mkdir -p .venv/source && ln -sfn ../.. .venv/source/mien
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup:
	$(PYTHON) cli/install.py
