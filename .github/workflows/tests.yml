# Runs the tests on every push and pull request. .ci/run has further checks, which need root.
name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11", lint: true }
          - { os: ubuntu-24.04-arm, python: "3.10" }
          - { os: macos-15, python: "3.13" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/test
      - run: .ci/lint
        if: ${{ matrix.lint }}
