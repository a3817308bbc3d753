image:
  # Required: where you pushed the image of deploy/Dockerfile.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Required: the text of refdesk.toml. Pass it with --set-file settings=refdesk.toml.
settings: ""

# Required: the name of a Secret whose keys become environment variables.
# It must hold REFDESK_DATABASE_URL and REFDESK_REDIS_URL.
secret: ""

# A PersistentVolumeClaim with exports and directory files. Every pod reads it at /exports.
exportsClaim: ""

# A ReadWriteMany PersistentVolumeClaim for the models. Without one, each new pod downloads them.
cacheClaim: ""

bot:
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}

# The HTTP API and MCP, on port 8470 of the Service RELEASE-api.
api:
  enabled: false
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}
  # An Ingress of its own, since it seldom belongs on the internet as the webhooks do. Name the host in api.url too.
  ingress:
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}

worker:
  replicas: 1
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 6Gi}

scheduler:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 512Mi}

# These must be slack.port and teams.port of the settings.
ports:
  slack: 3000
  teams: 3978

# For Teams, and for Slack without Socket Mode. Only the two webhooks are routed.
ingress:
  host: ""
  # Leave out a platform that you do not use, and Slack in Socket Mode: nothing listens on its port then.
  routes: [slack, teams]
  className: ""
  tlsSecret: ""
  annotations: {}

# For every pod.
env: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
