PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint checkpoints

run: .venv/installed
	$(BIN)/gpt-decoder app --open $(ARGS)

test: .venv/installed-dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium || echo "No Chromium: the browser tests cannot run."
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each shipped checkpoint carries a copy of the modelling code, for those who load it without this package.
checkpoints:
	for folder in checkpoints/*/; do cp gpt_decoder/model/[a-z]*.py "$$folder"; done
	rm checkpoints/dates/causal_lm.py checkpoints/french-tiny/seq2seq.py checkpoints/*/causality.py

# On Linux, pip's default torch brings gigabytes of CUDA, so without a GPU we try PyTorch's CPU build first.
.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@[ "$$(uname)" != Linux ] || command -v nvidia-smi >/dev/null \
		|| $(BIN)/pip install --no-deps --retries 1 --timeout 15 --index-url https://download.pytorch.org/whl/cpu "$$(grep '^torch' requirements.txt)" \
		|| echo "PyTorch's CPU index cannot be reached, so torch comes from pip's usual sources."
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@
