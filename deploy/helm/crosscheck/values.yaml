# No image is published: build the Dockerfile and push it to your registry.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The Secret with the variables that "crosscheck setup" wrote:
#   kubectl create secret generic crosscheck --from-env-file crosscheck.env
credentialsSecret: crosscheck

# A Secret that holds PostgreSQL's URL. Without one the queue is in SQLite, on the volume.
database:
  secret: ""
  key: url

# More than one needs PostgreSQL.
replicas: 1

# The volume for SQLite and the mirrors. With PostgreSQL the mirrors are kept in an emptyDir instead.
persistence:
  existingClaim: ""
  storageClass: ""
  size: 15Gi
# Keep it below the volume's size.
mirrorBudget: 10Gi

# Report everything and block nothing, in every repository.
advisory: false
# Serve only these, as patterns of owner/name.
repositories: []
# Rules that no repository may lower.
requiredRules: []
# The .crosscheck.yml that every repository inherits.
defaultConfig: {}

service:
  type: ClusterIP
  port: 80

# It exposes /webhook alone.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    memory: 4Gi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

# Further settings of "crosscheck serve", and what they refer to.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
