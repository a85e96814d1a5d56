PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
SAVED := results/evals/$(shell date -u +%Y%m%dT%H%M%SZ)-$(shell echo $$$$).json

.PHONY: eval view test lint bench lock

# AGENT=retail runs one agent, TRACE=1 records traces, and ARGS='-j 8' goes to promptfoo.
# Failed cases are results; a run that could not be graded fails the target.
eval: $(READY)
	PROMPTFOO_FAILED_TEST_EXIT_CODE=0 $(if $(TRACE),PROMPTFOO_TRACING_ENABLED=true) \
		$(BIN)/promptfoo eval --no-table \
		$(if $(AGENT),--filter-providers $(AGENT)) $(ARGS) -o $(SAVED) results/latest.json
	@$(BIN)/ratchet compare --strict $(SAVED)

view: $(READY)
	$(BIN)/promptfoo view

test: $(READY)
	$(BIN)/pytest -n 2 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	@# The suite uses the engine's public API alone, as a user's agent would.
	! grep -rnE --include='*.py' '(from|import) ratchet\._' agents assertions providers scenarios

# TRIALS=FILE, CHANGES=FILE and MODEL=ollama:NAME add the benchmarks that need outside data or a real model.
bench: $(READY)
	$(BIN)/python benchmarks/run_all.py $(if $(TRIALS),--trials $(TRIALS)) \
		$(if $(CHANGES),--changes $(CHANGES)) $(if $(MODEL),--model $(MODEL))

lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml -o requirements.lock

# ensurepip is for an environment that uv made, which has no pip.
$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Ratchet needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m ensurepip >/dev/null
	$(BIN)/python -m pip install --quiet -r requirements.lock -e .
	touch $@
