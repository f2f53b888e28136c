PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-engines lint examples benchmark

demo: $(VENV)/.has-id3gen
	$(BIN)/id3gen gains examples/tennis.csv
	$(BIN)/id3gen build examples/tennis.csv -o out/tennis
	$(BIN)/id3gen predict out/tennis/rules.yaml examples/tennis.csv

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto

# Needs PostgreSQL, MariaDB, MySQL, Java 17, node and Chromium. .ci/run installs them.
test-engines: $(VENV)/.has-engines
	$(BIN)/pytest -n 2 --dist loadgroup -m engines

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

examples: $(VENV)/.has-id3gen
	PATH="$(abspath $(BIN)):$$PATH" sh examples/build.sh

benchmark: $(VENV)/.has-peers
	$(BIN)/python -m benchmarks.speed

$(VENV)/.has-id3gen: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-id3gen
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
