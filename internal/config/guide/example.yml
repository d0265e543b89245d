# "advisory" reports everything and blocks nothing, which suits a first week. The default is "enforcing".
mode: advisory

# What a rule that could not finish does to the check: "block" (the default) or "allow".
undetermined: block

# Lowers or raises a rule: "error", "warning", "notice" or "off". "crosscheck explain" lists the rules.
rules:
  follow-up-link: notice
  merge-hotspot: "off"

# Paths on which nothing is reported.
ignore:
  - third_party/**

# How a Helm chart is installed, where its own files do not say.
charts:
  - path: charts/api
    namespace: shop
    values: [deploy/production.yaml]
    set: [telemetry.enabled=true]

# Where an image's program is, when that is not plain from this repository's Dockerfiles.
sources:
  - image: example/worker
    repository: example/worker
    ref: v{appVersion}

# Repositories that deploy this one's programs.
manifests:
  - repository: example/deployments
    paths: [charts/shop]

# Repositories in whose reviews this private one may be read and shown.
consumers: [example/deployments]

# API calls of a program that crosscheck cannot read.
needs:
  - image: example/sidecar
    resources: [configmaps]
    verbs: [get, watch]

# What a ServiceAccount must and must not be able to do.
assertions:
  - account: "*-api"
    can:
      - verbs: [get, patch]
        resources: [secrets]
        names: [upload-token]
    cannot:
      - verbs: [list]
        resources: [secrets]

# Invariants of your own, in CEL. "crosscheck explain policy" is their manual.
policies:
  - id: two-replicas
    message: A Deployment must survive a node drain
    routes: [charts/api]
    select: objects.ofKind("Deployment")
    require: it.spec.replicas >= 2

# Settings of the rule version-collision.
versions:
  # A chart that changes must change its version.
  require-chart-bump: true
  # Further files that hold a version or a sequence number.
  patterns:
    - files: deploy/release.env
      version: ^RELEASE=(.+)$

# Settings of the rule follow-up-link.
follow-ups:
  # Phrases that mark a sentence as a promise.
  phrases: [on the backlog]
  # Phrases that mark a sentence as none.
  ignore-phrases: [release notes]

# Settings of the rule tailnet-grant.
tailnet:
  # Further repositories that may apply the policy's tags.
  applied-in: [example/infrastructure]

# Approvals that some changes need, by name.
signoffs:
  security:
    paths: [charts/**/rbac.yaml]
    by: [example/security]

# Who may excuse a finding, and which. By default everyone with write access may excuse any.
waivers:
  by: [example/platform]
  # Rules whose findings cannot be excused.
  forbid: [version-collision]
  # An author cannot excuse their own pull request.
  forbid-own: true

# Who may pass a commit in an emergency. By default nobody may.
override:
  by: [example/on-call]

# Phrases that stand for commands.
aliases:
  /recheck: run

# Also requests changes, as a reviewer would, while there is an error.
blocking-review: true

# Comments on drafts too. By default they get only the check.
comment-on-drafts: true
