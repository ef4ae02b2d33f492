# Everything is installed into .venv, so Python 3.11 or later and make are all that is needed.
PYTHON ?= python3
BIN := .venv/bin
# Without cached bytecode, every start would compile NumPy and Polars again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench grammar mutate

demo: .venv/has-demo
	@$(BIN)/modalhpo demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/has-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

grammar: .venv/has-demo
	$(BIN)/python -m modalhpo.language.grammar

# ONLY=tails.rules_out becomes a pattern for mutmut's names, as in tails.x_rules_out__mutmut_1.
mutate: .venv/has-mutate
	POLARS_MAX_THREADS=1 $(BIN)/mutmut run $(if $(ONLY),'*.$(subst .,*,$(ONLY))*') $(ARGS)
	@$(BIN)/mutmut results | sed '/: not checked$$/d'

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -e ".[$*]"
	@touch $@
