# Values for the chart: two agents that share a provider's key and a PostgreSQL server.
defaults:
  image: registry.example.com/reef:latest
  sharedSecrets: [provider-keys]
  postgres: true
  config:
    default_provider: anthropic
    cost: {enabled: true, daily_limit_usd: 5}

agents:
  ann:
    # It has REEF_STORAGE_DB_URL, with a database user of ann's own, and TELEGRAM_TOKEN.
    secret: ann
    config:
      owner: ["telegram:101"]
      channels_config:
        telegram: {bot_token: "${TELEGRAM_TOKEN}", allowed_users: ["101"]}
  bob:
    secret: bob
    storage: {size: 10Gi}
    config:
      autonomy: {level: read_only}
      cost: {enabled: false}

networkPolicy:
  gatewayFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: postgresql}
      ports: [{port: 5432}]
