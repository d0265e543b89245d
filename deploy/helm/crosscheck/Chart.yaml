apiVersion: v2
name: crosscheck
description: A pull request reviewer that finds two halves of a change that disagree
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
