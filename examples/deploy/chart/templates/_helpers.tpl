{{- define "reef.labels" -}}
app.kubernetes.io/name: reef
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* PostgreSQL cuts a name at 63 bytes, which could make two agents' the same. */}}
{{- define "reef.schema" -}}
{{- if le (len .) 63 }}{{ . }}{{ else }}{{ trunc 46 . }}~{{ sha256sum . | trunc 16 }}{{ end }}
{{- end }}

{{- define "reef.probe" -}}
httpGet: {path: /health, port: gateway}
timeoutSeconds: 5
{{- end }}
