name: Review

# This event runs the workflow of the base branch, with its secrets, for forks too.
# So never check out, build or test the pull request in this file.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

# One review at a time, so that each starts from the memory of the last.
concurrency: review-${{ github.event.pull_request.number }}

jobs:
  review:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # Name the repository that you got Pilotage from, and pin a commit of it.
      - uses: OWNER/pilotage@COMMIT
        with:
          budget: "0.50"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
