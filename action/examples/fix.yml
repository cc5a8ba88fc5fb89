# Fixes what a scanner finds, and opens one draft pull request. For a private repository: a public one has public logs.
name: Fix a scanner's findings
on:
  workflow_dispatch:
permissions:
  actions: read
  contents: write
  pull-requests: write
  security-events: write
jobs:
  fix:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run --spec 'bandit[sarif]' bandit --recursive . --exit-zero --format sarif --output "$RUNNER_TEMP/scan.sarif"
      - id: provefix
        uses: OWNER/provefix@COMMIT
        with:
          findings: ${{ runner.temp }}/scan.sarif
          pull-request: true
          token: ${{ github.token }}
      - if: steps.provefix.outputs.sarif
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.provefix.outputs.sarif }}
