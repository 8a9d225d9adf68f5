PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test quick lint bench fuzz translations matrix-tools

run: .venv/.run
	@$(BIN)/dejalink

# Even where bytecode is switched off: without it, each worker compiles every test again.
test quick: export PYTHONDONTWRITEBYTECODE :=

test: .venv/.dev
	$(BIN)/pytest -n 4 --dist worksteal

quick: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m 'not slow'

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python -m tools.benchmarks $(ONLY)

fuzz: .venv/.fuzz
	$(BIN)/python -m tools.fuzz $(ONLY)

translations: .venv/.dev
	$(BIN)/python -m tools.translations

# Matrix's real server and Element's library, for the tests. Without them those tests are skipped.
SYNAPSE := matrix-synapse==1.163.2
ELEMENT := matrix-js-sdk@43.0.0
NODE := nodejs=24.16.0
# The library needs Node.js 22. Where that is missing, micromamba puts a newer one in .venv/node.
matrix-tools: export PATH := $(CURDIR)/.venv/node/bin:$(PATH)
matrix-tools: | $(BIN)/pip
	test -x .venv/synapse/bin/pip || $(PYTHON) -m venv .venv/synapse
	.venv/synapse/bin/pip install --quiet --disable-pip-version-check $(SYNAPSE)
	(command -v npm && node -e 'process.exit(+(parseInt(process.versions.node) < 22))') >/dev/null \
		|| micromamba create --yes --quiet --prefix '$(CURDIR)/.venv/node' --override-channels --channel conda-forge $(NODE) \
		|| { echo 'The Matrix tests need Node.js 22 or newer with npm, or micromamba to install it.' >&2; exit 1; }
	env npm install --silent --prefix .venv/element --no-package-lock --ignore-scripts $(ELEMENT)

.venv/.run: TARGET := .[matrix]
.venv/.dev: TARGET := .[dev]
.venv/.bench: TARGET := .[dev,bench]
.venv/.fuzz: TARGET := .[dev,fuzz]

# Set-up talks on stderr and leaves stdin alone, so that `make run` works in a pipe.
.venv/.run .venv/.dev .venv/.bench .venv/.fuzz: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing dejalink into .venv ..." >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		--editable '$(TARGET)' >&2 </dev/null
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("dejalink needs Python 3.11 or newer: try make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv >&2 </dev/null
