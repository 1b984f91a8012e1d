PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run demo test test-system lint package bench protection faults fuzz catalogue pins

run: $(VENV)/.run
	@$(BIN)/anchorgate serve $(ARGS)

demo: $(VENV)/.run
	@$(BIN)/anchorgate demo

# Without bytecode, each worker would compile the whole project anew.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := $(BIN)/pytest -q --dist loadfile --no-loadscope-reorder
test: $(VENV)/.dev
	$(PYTEST) -n 4 -m "not system" --ignore tests/faults $(ARGS)

# What needs PostgreSQL, Chromium, Node or root, and the fault rounds. Run .ci/tools first.
test-system: $(VENV)/.dev
	$(PYTEST) -n 3 -m system $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

package:
	PYTHON=$(PYTHON) .ci/package

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# AgentDojo brings the model vendors' libraries, so it has an environment of its own.
protection: $(VENV)/.run $(VENV)/agentdojo/.installed
	$(VENV)/agentdojo/bin/python -m benchmarks.protection $(BIN)/anchorgate

faults: $(VENV)/.dev
	$(BIN)/python -m tests.faults.rounds $(ROUNDS:%=--rounds %) $(SEED:%=--seed %) $(FIRST:%=--first %) $(JOBS:%=--jobs %)

fuzz: $(VENV)/.dev
	FUZZ_TIMES=$(or $(TIMES),30) $(BIN)/pytest -q --timeout 0 tests/faults tests/pipeline/grants $(ARGS)

# Run it after changing a sentence of the page, and then translate what it adds.
catalogue: $(VENV)/.dev
	$(BIN)/python -m tests.make_catalogue

# Needs uv. Run it after changing the dependencies in pyproject.toml.
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
pins:
	$(COMPILE) -o requirements/run.txt
	$(COMPILE) -o requirements/dev.txt --extra dev -c requirements/run.txt
	$(COMPILE:pyproject.toml=requirements/agentdojo.in) -o requirements/agentdojo.txt
	$(COMPILE) -o requirements/postgres.txt --extra postgres -c requirements/dev.txt
	$(subst pyproject.toml,tests/tools/frameworks.in,$(COMPILE)) -o tests/tools/frameworks.txt
	$(subst pyproject.toml,tests/tools/sdks.in,$(COMPILE)) -o tests/tools/sdks.txt
	$(subst pyproject.toml,tests/tools/hermes.in,$(COMPILE)) -o tests/tools/hermes.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name it with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml requirements/run.txt | $(BIN)/pip
	@echo "Installing into $(VENV). It takes about a minute, the first time only." >&2
	$(BIN)/pip install --quiet -r requirements/run.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

$(VENV)/.dev: requirements/dev.txt $(VENV)/.run
	$(BIN)/pip install --quiet -r requirements/dev.txt
	@touch $@

$(VENV)/agentdojo/.installed: requirements/agentdojo.txt | $(BIN)/pip
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@
