# Copy this to .gitea/workflows/crosscheck.yml. Set the variable CROSSCHECK_SOURCE to the OWNER/NAME of your
# copy of crosscheck, and the secret CROSSCHECK_TOKEN to the bot's token. docs/install-ci.md has the rest.
name: crosscheck

on:
  # This event has the secrets, for forks too. That is safe here
  # because no step checks out or runs anything of the pull request.
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  issue_comment:
    types: [created]

jobs:
  review:
    if: github.event.issue.pull_request || github.event.pull_request
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Require the source
        if: vars.CROSSCHECK_SOURCE == ''
        run: echo "::error::Set the variable CROSSCHECK_SOURCE" && exit 1
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.CROSSCHECK_SOURCE }}
          ref: ${{ vars.CROSSCHECK_REF || 'main' }}
          token: ${{ secrets.CROSSCHECK_TOKEN }}
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go install ./cmd/crosscheck
      - name: Review
        env:
          CROSSCHECK_GITEA_TOKEN: ${{ secrets.CROSSCHECK_TOKEN }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
        # The status carries the verdict, so the job fails only when no review was posted.
        run: |
          crosscheck review "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/pulls/$NUMBER" --post ||
            case $? in 1 | 3) ;; *) exit 1 ;; esac
