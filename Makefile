BIN := .venv/bin
# The tests start many processes, and each would compile every import again.
unexport PYTHONDONTWRITEBYTECODE

# The slow tests by area: `make test-sandbox` runs every test in the folders of `sandbox_TESTS`.
diagnosis_TESTS := experiments jobs scripts toolchains
history_TESTS := triage fetch
sandbox_TESTS := sandbox trials environments cli
service_TESTS := service fleet github report
deploy_TESTS := deploy test_package.py test_benchmarks.py
SLOW_TARGETS := test-diagnosis test-history test-sandbox test-service test-deploy

.PHONY: setup demo lint test test-all test-gpu bench $(SLOW_TARGETS)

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

$(SLOW_TARGETS): test-%: setup
	@sh scripts/setup-all.sh
	$(BIN)/pytest -n 2 $(addprefix tests/,$($*_TESTS))

test-gpu: setup
	$(BIN)/pytest -m gpu -rs

BENCHMARKS := triage_time sandbox cold_start large_ir workers job_cost deliveries divergence intake intake_fuzz \
	compiler_bisector

bench: setup
	@sh scripts/setup-all.sh
	@missed=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || missed=1; \
	done; exit $$missed
