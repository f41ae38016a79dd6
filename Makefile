PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
BIN := .venv/bin
# As the command sets it: files run in parallel, and idle BLAS threads spin.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: run test test-slow lint setup

run: setup
	$(BIN)/mien app

test: setup
	$(BIN)/pytest -m "not slow" --numprocesses 2 --dist worksteal

test-slow: setup
	$(BIN)/pytest -m slow

lint: setup
	mkdir -p .venv/source && ln -sfn ../.. .venv/source/mien
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup:
	$(PYTHON) cli/install.py
