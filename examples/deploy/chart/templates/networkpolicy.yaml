{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}
  labels: {{- include "reef.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "reef.labels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would admit everyone. */}}
  ingress:
    {{- with .gatewayFrom }}
    - {from: {{ toJson . }}, ports: [{port: 8080}]}
    {{- end }}
    {{- with .acpFrom }}
    - {from: {{ toJson . }}, ports: [{port: 2529}]}
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: {{ toJson .privateRanges.v4 }}}
        - ipBlock: {cidr: "::/0", except: {{ toJson .privateRanges.v6 }}}
    {{- range .egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
