# Each target sets up what it needs in a virtual environment. Python 3.15 or later is required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench clean

demo: $(VENV)/.has-demo
	$(BIN)/sqlmine mine examples/shop.csv --basket order --item sku --associations
	$(BIN)/sqlmine related shop pasta --limit 5
	$(BIN)/sqlmine report shop

# Bytecode is written first, since hundreds of tests start the command.
test: $(VENV)/.has-test
	$(BIN)/python -m compileall -q sqlmine
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench ARGS="lcm --data ~/fimi-data"
bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf $(VENV) benchmarks/data

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

$(VENV)/.has-demo: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

# .has-GROUP records that a dependency group is installed, and sqlmine with all its extras.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".[adbc,delta,excel,iceberg,postgres,spark]" --group $*
	@touch $@
