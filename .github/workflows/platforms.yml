# Runs the demo and the tests on Windows and macOS. This workflow has never been run, and the tests have run only on
# Debian, so expect its first run to find faults, also in the tests themselves. .ci/run has the checks for Linux.
name: Windows and macOS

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
        include:
          - { os: windows-latest, install: .\install.cmd }
          - { os: macos-latest, install: ./install.sh }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install, and crawl the sample sites
        run: ${{ matrix.install }} demo
      - name: Run the tests
        if: ${{ !cancelled() }}
        run: ${{ matrix.install }} test
