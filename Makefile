PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark benchmark-files clean

demo: .venv/.library
	@mkdir -p build
	$(BIN)/colsieve prune examples/customers.csv -o build/customers.csv --plan build/plan.json \
		--missing 0.6 --variance 0.0001 --near-zero --target churned --ignore customer_id

test: .venv/.test
	$(BIN)/python -m pytest -q

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.test
	$(BIN)/python -m benchmarks $(ARGS)

benchmark-files: .venv/.test
	$(BIN)/python -m benchmarks.files $(ARGS)

clean:
	rm -rf .venv build

.venv/.library: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test: .venv/.library
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	@touch $@

.venv/.lint: .venv/.test
	$(BIN)/python -m pip install --quiet --editable '.[lint]'
	@touch $@
