name: Require a belay receipt
description: Fails unless all that a pull request would merge is a change that belay gated and a trusted key signed.

inputs:
  commit:
    description: The commit that must have a receipt.
    default: ${{ github.event.pull_request.head.sha }}
  onto:
    description: The commit that it would be merged into. Its signers, required checks and allowed caveats apply.
    default: ${{ github.event.pull_request.base.sha }}
  remote:
    description: The remote or URL that has the commit's receipt. The default is origin, or a pull request's fork.
    default: ${{ github.event.pull_request.head.repo.full_name != github.repository && github.event.pull_request.head.repo.clone_url || 'origin' }}
  source:
    description: A release archive to install belay from, as a file or an https address. The default builds the action's own source, which needs Go.
    default: ""

runs:
  using: composite
  steps:
    - name: Install belay
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        BELAY_INSTALL_DIR: ${{ runner.temp }}/belay
        BELAY_BIN_DIR: ${{ runner.temp }}/belay/bin
      run: sh "$GITHUB_ACTION_PATH/install.sh" "${SOURCE:-$GITHUB_ACTION_PATH}"
    - name: Verify the receipt
      shell: bash
      env:
        COMMIT: ${{ inputs.commit }}
        ONTO: ${{ inputs.onto }}
        REMOTE: ${{ inputs.remote }}
      run: |
        "$RUNNER_TEMP/belay/bin/belay" verify --onto "$ONTO" --commit "$COMMIT" --fetch "$REMOTE"
