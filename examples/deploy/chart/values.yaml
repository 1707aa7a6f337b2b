# The agents by name. Each may have any key of `defaults`: tables are merged, and lists replace.
#   agents:
#     ann:
#       secret: ann-keys
#       config: {default_model: claude-sonnet-4-5}
agents: {}

defaults:
  # Required: the image that you built from examples/deploy/Containerfile, with its tag.
  image: ""
  imagePullSecrets: []
  # Reef's config. Write a secret as "${NAME}", and put NAME in one of the Secrets below.
  config: {}
  # Existing Secrets whose keys become variables. Where two have a key, `secret` wins.
  sharedSecrets: []
  secret: ""
  # Keeps memories in PostgreSQL, in a schema for each agent. One of the Secrets must have REEF_STORAGE_DB_URL.
  postgres: false
  # A stopped agent keeps its volume.
  stopped: false
  storage: {size: 2Gi, className: ""}
  # The limit also covers the agent's commands.
  resources:
    requests: {cpu: 20m, memory: 128Mi, ephemeral-storage: 64Mi}
    limits: {cpu: "2", memory: 1Gi, ephemeral-storage: 2Gi}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  # Who may reach each port, as NetworkPolicy peers. Empty is nobody, and not the other agents either.
  gatewayFrom: []
  acpFrom: []
  # Agents may reach DNS, and every address but these.
  privateRanges:
    v4: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    v6: ["fc00::/7", "fe80::/10"]
  # Further egress rules, as for PostgreSQL or a model server in the cluster.
  egress: []
