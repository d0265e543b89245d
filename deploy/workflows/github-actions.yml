# Copy this to .github/workflows/crosscheck.yml, and set the variable CROSSCHECK_SOURCE
# to the OWNER/NAME of your copy of crosscheck. docs/install-ci.md has the rest.
name: crosscheck

on:
  # This event has a token that can write, for forks too. That is safe here
  # because no step checks out or runs anything of the pull request.
  pull_request_target:
    types: [opened, reopened, synchronize, edited, ready_for_review]
  issue_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: write
  checks: write
  issues: write

concurrency:
  group: crosscheck-${{ github.event.pull_request.number || github.event.issue.number }}

jobs:
  # A job is a check too, so this one must not be named crosscheck.
  review:
    if: github.event.pull_request.state == 'open' || (github.event.issue.pull_request && github.event.issue.state == 'open')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Require the source
        if: vars.CROSSCHECK_SOURCE == ''
        run: echo "::error::Set the variable CROSSCHECK_SOURCE" && exit 1
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.CROSSCHECK_SOURCE }}
          ref: ${{ vars.CROSSCHECK_REF || 'main' }}
          token: ${{ secrets.CROSSCHECK_SOURCE_TOKEN || github.token }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go install ./cmd/crosscheck
      - name: Review
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
        # The check carries the verdict, so the job fails only when no review was posted.
        run: |
          crosscheck review "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/pull/$NUMBER" --post ||
            case $? in 1 | 3) ;; *) exit 1 ;; esac
