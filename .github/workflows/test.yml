# Runs the tests on each system, with the real servers and tools that can be installed there.
name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      CARGO_INCREMENTAL: "0"
    steps:
      # Tests compare bytes, and git for Windows would check out other line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup toolchain install 1.95 --profile minimal --component rustfmt,rust-analyzer,rust-src
      - run: rustup default 1.95
      # On Linux a missing tool fails the job. Elsewhere the tests that need it are skipped by name.
      - run: cargo xtask test
        env:
          CI: ${{ runner.os == 'Linux' }}
