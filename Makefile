PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
COMMA := ,

.PHONY: run test lint bench clean

run: $(VENV)/has-run
	@$(BIN)/facetui

test: $(VENV)/has-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -rs -n auto

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench DATA=folder [ONLY="accuracy speed"]; see docs/benchmarks.md
bench: $(VENV)/has-bench
	$(if $(DATA),,$(error say where the benchmark data is: make bench DATA=folder))
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

clean:
	rm -rf $(VENV) build dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[deep$(if $(filter run,$*),,$(COMMA)$*)]" >&2
	@touch $@
