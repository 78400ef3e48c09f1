image:
  # Build deploy/docker/Dockerfile and push it to a registry of yours.
  repository: ""
  tag: "" # The chart's appVersion by default.
  pullPolicy: IfNotPresent
imagePullSecrets: []

port: 19637
# More flags for `gcmeter serve`, such as --process.exclude=^gradle.
extraArgs: []

# A Secret that holds the token which scrapes and the status page must present.
bearerToken:
  secretName: ""
  key: token

# Added to SYS_PTRACE and DAC_READ_SEARCH. docs/deploying.md lists what --jvm.attach needs.
extraCapabilities: []

resources:
  requests: { cpu: 20m, memory: 64Mi }
  # No CPU limit: gcmeter must keep answering while the node is busy.
  limits: { memory: 512Mi }
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
priorityClassName: ""

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
podMonitor:
  enabled: true
  interval: 15s
  labels: {}
prometheusRule:
  enabled: true
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboards:
  enabled: true
  labels:
    grafana_dashboard: "1"
