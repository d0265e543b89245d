# Add this to .pre-commit-config.yaml. It needs crosscheck on PATH.
repos:
  - repo: local
    hooks:
      - id: crosscheck
        name: crosscheck
        # What this commit adds to the last one. Leave out --base to judge the whole branch.
        entry: crosscheck review --base HEAD
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-commit]
