# Copy this to .github/workflows/, and set the repository variables BELAY_REPOSITORY
# (the owner/name that holds belay's source) and BELAY_COMMIT.
name: receipt
on: pull_request
permissions:
  contents: read
jobs:
  receipt:
    runs-on: ubuntu-latest
    steps:
      # This is the target, so that no file of the pull request is in the checkout.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
      - run: git fetch origin "refs/pull/$NUMBER/head"
        env:
          NUMBER: ${{ github.event.pull_request.number }}
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.BELAY_REPOSITORY }}
          ref: ${{ vars.BELAY_COMMIT }}
          path: .belay-action
      - uses: actions/setup-go@v5
        with:
          go-version-file: .belay-action/go.mod
          cache: false
      - uses: ./.belay-action
        with:
          onto: ${{ github.event.pull_request.base.sha }}
