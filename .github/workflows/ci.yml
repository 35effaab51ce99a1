name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make install
      - name: Install the CPU build of PyTorch
        run: .venv/bin/pip install --quiet torch==2.13.0 --index-url "$TORCH_INDEX"
        if: vars.TORCH_INDEX != ''
        env:
          TORCH_INDEX: ${{ vars.TORCH_INDEX }}
      - run: make torch
      - run: make lint
      - run: make regression
      - run: make test-install
      - run: make test
