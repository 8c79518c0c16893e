# Copy to .github/workflows/. For pull requests from forks, copy perfparity-comment.yml too.
name: perfparity

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment; a fork's token is read-only whatever this says

concurrency:
  group: perfparity-${{ github.ref }}
  cancel-in-progress: true # an older run must not overwrite a newer comment

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --perfparity-base needs the merge base
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Your project, with pytest-perfparity among its test dependencies.
      - run: pip install -e ".[test]"

      - name: Gate
        run: >-
          pytest --perfparity-only
          --perfparity-base="origin/$GITHUB_BASE_REF"
          --perfparity-report=perfparity/report.json
          --perfparity-report=perfparity/report.html

      - name: Comment
        if: ${{ !cancelled() && hashFiles('perfparity/report.json') != '' }}
        run: perfparity comment perfparity/report.json
        env:
          GITHUB_TOKEN: ${{ github.token }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perfparity
          path: perfparity/
