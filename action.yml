name: provefix
description: Verifies a pull request's security fix, or fixes a SARIF file's findings, by running them

inputs:
  findings:
    description: A SARIF file whose findings are to be fixed. Without it, the pull request is verified
  cwe:
    description: The weakness class that the pull request is to fix, such as CWE-22
  base:
    description: The commit or branch that the change is judged against
    default: ${{ github.event.pull_request.base.sha }}
  directory:
    description: The project's folder
    default: .
  pull-request:
    description: Whether to open a draft pull request with the verified fixes; needs `token`
    default: "false"
  token:
    description: A token for the pull request. Nothing else needs one
  arguments:
    description: Further arguments to `provefix verify` or `provefix fix`, one a line

outputs:
  verdict:
    description: The verdict; of several findings, that of the one which stands for all
    value: ${{ steps.job.outputs.verdict }}
  sarif:
    description: A SARIF file with the findings; after fixing, each says how it stands
    value: ${{ steps.job.outputs.sarif }}
  patch:
    description: The verified fixes as one patch, if there are any
    value: ${{ steps.job.outputs.patch }}
  runs:
    description: The folder that holds the run folders
    value: ${{ steps.job.outputs.runs }}
  pull-request:
    description: The address of the pull request
    value: ${{ steps.job.outputs.pull-request }}

runs:
  using: composite
  steps:
    - id: keys
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" keys'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/provefix/bin
        key: provefix-binary-${{ steps.keys.outputs.binary }}
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/provefix/cache.tar
        key: provefix-checkpoints-${{ steps.keys.outputs.binary }}-${{ github.job }}-${{ github.sha }}
        restore-keys: provefix-checkpoints-${{ steps.keys.outputs.binary }}-${{ github.job }}-
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" prepare'
    - id: job
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" job'
      env:
        INPUT_FINDINGS: ${{ inputs.findings }}
        INPUT_CWE: ${{ inputs.cwe }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PROVEFIX_GITHUB_URL: ${{ github.api_url }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run" save'
