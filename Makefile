PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: run test benchmark

run: .venv/.installed
	$(BIN)/rankdex run --workspace . --cores $(CORES)

test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses $(CORES)

benchmark: .venv/.installed
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
