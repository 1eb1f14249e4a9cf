BIN := .venv/bin
# The tests start many processes, and each would compile every import again.
unexport PYTHONDONTWRITEBYTECODE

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

BENCHMARKS := triage_time sandbox cold_start large_ir workers job_cost deliveries divergence intake

bench: setup
	@sh scripts/setup-all.sh
	@missed=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || missed=1; \
	done; exit $$missed
