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

  # The coverage run uses the thorough profile, so it stands for `nox -s thorough` too.
  long:
    strategy:
      fail-fast: false
      matrix:
        session: [coverage, pythons]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # All of them go on the path, and the last one is `python`.
          python-version: |
            3.14
            3.13
            3.12
            3.11
      - name: nox -s ${{ matrix.session }}
        run: |
          python -m venv .venv
          .venv/bin/pip install -q -e '.[dev]'
          .venv/bin/nox -s ${{ matrix.session }}
