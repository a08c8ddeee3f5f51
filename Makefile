PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench screenshots

run: .venv/installed-postgres-mcp  ## Serve the demo on SQLite
	$(BIN)/toolpolicy serve --demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 $(PYTEST_ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

screenshots: .venv/installed-dev  ## Remake the pictures in docs/images
	$(BIN)/python -m tests.screenshots

comma := ,
.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$(subst -,$(comma),$*)]'
	touch $@
