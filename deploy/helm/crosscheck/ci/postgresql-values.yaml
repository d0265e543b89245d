image:
  repository: registry.example.com/crosscheck
  tag: "1.0"
imagePullSecrets:
  - name: registry
database:
  secret: crosscheck-database
replicas: 2
advisory: true
repositories: [example/*, partner/shop]
requiredRules: [rbac-verb-gap]
defaultConfig:
  rules:
    merge-hotspot: "off"
ingress:
  enabled: true
  className: public
  host: crosscheck.example.com
  tlsSecret: crosscheck-tls
extraEnv:
  - name: CROSSCHECK_WORKERS
    value: "8"
podAnnotations:
  prometheus.io/scrape: "true"
nodeSelector:
  kubernetes.io/os: linux
