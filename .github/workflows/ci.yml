name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # torch without CUDA, for `make real`
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.15
            3.14
            3.13
            3.12
            3.11
      - run: bash .ci/run

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - run: pytest --perfparity-only --perfparity-base="origin/$GITHUB_BASE_REF" --perfparity-report=build/report.json
      - if: ${{ !cancelled() && hashFiles('build/report.json') != '' }}
        run: perfparity comment build/report.json
        env:
          GITHUB_TOKEN: ${{ github.token }}
