PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench screenshots compiled

run: .venv/installed-postgres-mcp  ## Serve the demo on SQLite
	$(BIN)/toolpolicy serve --demo

test: .venv/installed-dev tests/node/node_modules compiled
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench compiled
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

screenshots: .venv/installed-dev  ## Remake the pictures in docs/images
	$(BIN)/python -m tests.screenshots

# Many processes are started, and where Python may not write bytecode each would compile the code again.
compiled:
	$(BIN)/python -m compileall -q toolpolicy

# Without npm, the tests that need these are skipped.
tests/node/node_modules: tests/node/package.json
	-cd tests/node && npm install --silent --no-package-lock --no-audit --ignore-scripts && touch node_modules

comma := ,
.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[$(subst -,$(comma),$*)]'
	touch $@
