# Values for Spritz's own Helm chart. Change the image, the range of your cluster's pods, and the secret's name.
x-reef-preset: &reef
  id: reef
  name: Reef
  description: A personal agent, with a console and ACP
  image: registry.example.com/reef:latest
  env:
    # Spritz rewrites the variable of this name for a channel installation, so the config goes here.
    - name: OPENCLAW_CONFIG_JSON
      value: >-
        {"gateway": {"mode": "local", "bind": "lan", "auth": {"mode": "token"}},
        "acp": {"trusted_peers": ["10.244.0.0/16"]}}
    - name: ANTHROPIC_API_KEY
      valueFrom:
        secretKeyRef: {name: reef-provider, key: ANTHROPIC_API_KEY}

api:
  presets: [*reef]
ui:
  presets: [*reef]

# Spritz brings no credential to ACP. Without this policy, every pod in trusted_peers could act as the owner.
# It also closes every other port of every instance, so apply spritz-network.yaml with it.
acp:
  networkPolicy:
    enabled: true
