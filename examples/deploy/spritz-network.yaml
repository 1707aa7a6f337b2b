# Spritz's own policy admits ACP alone, to the instances of any image. This lets its API, which serves /i/NAME, reach their other ports.
# The two namespaces are Spritz's defaults for spritz.namespace and api.namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: spritz-web
  namespace: spritz
spec:
  podSelector:
    matchExpressions: [{key: spritz.sh/name, operator: Exists}]
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: spritz-system}
          podSelector:
            matchLabels: {app.kubernetes.io/name: spritz-api}
    # If instances have an Ingress or a route of their own, admit its controller too, but never to 2529:
    # - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
    #   ports: [{port: 8080}]
