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

{{/* Helm reads every number as a float, and so has already changed one past 2^53, such as a Discord id. It takes a path and a value. */}}
{{- define "reef.refuseRounded" -}}
{{- $path := first . }}
{{- $value := last . }}
{{- if or (kindIs "map" $value) (kindIs "slice" $value) }}
{{- range $name, $inner := $value }}
{{- include "reef.refuseRounded" (list (printf "%s.%v" $path $name) $inner) }}
{{- end }}
{{- else if and (kindIs "float64" $value) (or (ge $value 9007199254740992.0) (le $value -9007199254740992.0)) }}
{{- fail (printf "%s is a number too long for Helm to keep exact; put it in quotes" $path) }}
{{- end }}
{{- end }}
