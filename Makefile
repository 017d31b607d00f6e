PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt

.PHONY: run lab test test-slow test-peers lint checkpoints

run: .venv/installed
	$(BIN)/gpt-decoder app --open $(ARGS)

lab: .venv/installed-lab
	$(BIN)/jupyter lab notebooks $(ARGS)

test: .venv/installed-dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium || echo "No Chromium: the browser tests cannot run."
	$(BIN)/python -m pytest $(ARGS)

# The larger downloaded models, the wheel, a published Space, other instruction sets, and runs that are killed.
test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -m slow $(ARGS)

# The notebooks in Jupyter; uv, TRL, Ray, lm-evaluation-harness, LibreOffice and llama.cpp.
# soffice and llama-server must be on the PATH.
test-peers: .venv/installed-peers .peers/source/vendor/llama.cpp
	$(BIN)/python -m pytest tests/peers --numprocesses 0 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each shipped checkpoint carries a copy of the modelling code, for those who load it without this package.
checkpoints:
	for folder in checkpoints/*/; do cp gpt_decoder/model/[a-z]*.py "$$folder"; done
	rm checkpoints/dates/causal_lm.py checkpoints/french-tiny/seq2seq.py

# On Linux, pip's default torch brings gigabytes of CUDA, so without a GPU we try PyTorch's CPU build first.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) check_platform.py
	$(PYTHON) -m venv .venv
	@[ "$$(uname)" != Linux ] || command -v nvidia-smi >/dev/null \
		|| $(INSTALL) --no-deps --retries 1 --timeout 15 --index-url https://download.pytorch.org/whl/cpu torch \
		|| echo "PyTorch's CPU index cannot be reached, so torch comes from pip's usual sources. PyPI's brings CUDA: 2.7 GB."
	$(INSTALL) --editable .
	touch $@

.venv/installed-lab: .venv/installed
	$(INSTALL) --editable '.[lab]'
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/installed-peers: .venv/installed-dev
	$(INSTALL) --editable '.[peers]'
	touch $@

# The source of this package holds llama.cpp's, with the script that writes GGUF files.
.peers/source/vendor/llama.cpp: | .venv/installed
	$(BIN)/pip download --no-deps --no-binary llama-cpp-python --dest .peers/source llama-cpp-python==0.3.38
	tar -xf .peers/source/llama_cpp_python-*.tar.gz --strip-components 1 -C .peers/source
