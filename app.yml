# The GitHub App's manifest. "crosscheck setup github" registers it, and fills in the addresses.
name: crosscheck
description: Finds two halves of a change that disagree, before they merge.
public: false

default_permissions:
  metadata: read # repositories, and who may write to them
  contents: read # fetching with git
  pull_requests: write # the summary, inline comments, reactions and labels
  checks: write # the merge gate
  issues: write # looking up links, and "/crosscheck track"
  members: read # teams that may waive or sign off
  merge_queues: read # the merge_group event

default_events:
  - pull_request
  - pull_request_review
  - issue_comment
  - push
  - check_run
  - check_suite
  - merge_group
