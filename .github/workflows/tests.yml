name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    env:
      PIP_CONSTRAINT: constraints.txt
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ runner.os }}
      - run: python -m pip install --editable ".[dev]"
      - run: python -m playwright install --with-deps chromium
      - run: python -m pytest
      - run: python -m pytest -m slow
      - if: runner.os == 'Linux'
        run: ruff check . && ruff format --check . && mypy && lint-imports
