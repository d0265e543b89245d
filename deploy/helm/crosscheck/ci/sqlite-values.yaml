image:
  repository: registry.example.com/crosscheck
  tag: "1.0"
