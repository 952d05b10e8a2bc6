name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      SCRIPTS: .venv/${{ matrix.os == 'windows-latest' && 'Scripts' || 'bin' }}
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: The README's test command
        shell: bash
        run: python -m venv .venv && "$SCRIPTS/pip" install -q -e '.[dev]' && "$SCRIPTS/nox"
