# Copy this to .github/workflows/, and set the two install lines, the backend and the ops.
name: opparity

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  parity:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip install .                       # your framework or kernels
          pip install ./third_party/opparity  # a checkout of opparity, at a fixed commit
      - name: Check
        run: opparity run like-torch:my_module --ops clip,cdist --known known.toml --out opparity-run
      - name: Summarise
        if: ${{ !cancelled() && hashFiles('opparity-run/summary.md') != '' }}
        run: cat opparity-run/summary.md >> "$GITHUB_STEP_SUMMARY"
      # It holds report.html, junit.xml and the scripts, and `opparity accept` takes it as it is.
      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: opparity-run
          path: opparity-run
