BIN := .venv/bin

.PHONY: setup demo lint test test-all test-gpu bench

setup:
	@sh scripts/setup.sh

demo: setup
	$(BIN)/reprobot triage examples/dump-flag-changes-ir.md

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -n 2 -m "not slow and not gpu"

test-all: lint
	@sh scripts/setup-all.sh
	$(BIN)/pytest -n 2

test-gpu: setup
	$(BIN)/pytest -m gpu -rs

bench: setup
	for benchmark in benchmarks/*.py; do $(BIN)/python $$benchmark || exit 1; done
