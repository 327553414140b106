PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint docs pictures benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/visgauge demo

test: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.docs-installed: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $@

docs: .venv/.docs-installed
	$(BIN)/mkdocs build --strict

pictures: install
	$(BIN)/python docs/tools/pictures.py

# The peer pins an older NumPy, so it gets an environment of its own.
.venv-peer/.installed:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/python -m pip install --quiet pysodmetrics==1.6.2
	touch $@

benchmark: install .venv-peer/.installed
	$(BIN)/python -m benchmarks $(ONLY)
