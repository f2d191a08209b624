PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint benchmark benchmark-files clean

demo: .venv/.library
	@mkdir -p build
	$(BIN)/colsieve prune examples/customers.csv -o build/customers.csv \
		--missing 0.6 --variance 0.0001 --near-zero --target churned --ignore customer_id \
		--plan build/plan.json --report build/report.html

test: .venv/.extra-test
	$(BIN)/python -m pytest -q

# Adds the report in a real browser, which needs `chromium` on the PATH, and the notebook.
test-all: test .venv/.extra-browser
	$(BIN)/python -m pytest -q tests/browser

lint: .venv/.extra-test .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.extra-test .venv/.extra-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

benchmark-files: .venv/.extra-test
	$(BIN)/python -m benchmarks.files $(ARGS)

clean:
	rm -rf .venv build

.venv/.library: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.extra-%: .venv/.library
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
