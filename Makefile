PYTHON ?= python3
BIN = .venv/bin
# The tests start thousands of interpreters, and users have bytecode, stale bytecode included.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint corpus docs

demo: .venv/ready
	$(BIN)/redfirst demo

test: .venv/ready
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

corpus: .venv/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" benchmarks/corpus/score $(PROJECTS)

docs: .venv/ready
	$(BIN)/python tests/reference.py docs

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
