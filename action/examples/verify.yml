# Judges each pull request that has the label `security-fix`. It needs no secret, so it works for a fork's too.
name: Verify a security fix
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
permissions:
  contents: read
jobs:
  verify:
    if: contains(github.event.pull_request.labels.*.name, 'security-fix')
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: provefix
        uses: OWNER/provefix@COMMIT
        with:
          cwe: CWE-22
      - if: ${{ !cancelled() && steps.provefix.outputs.runs }}
        uses: actions/upload-artifact@v4
        with:
          name: evidence
          path: ${{ steps.provefix.outputs.runs }}
          include-hidden-files: true
