{{- range $id, $own := .Values.agents }}
{{- $agent := mergeOverwrite (deepCopy $.Values.defaults) (deepCopy ($own | default dict)) }}
{{- $name := printf "%s-%s" $.Release.Name $id }}
{{- if gt (len $name) 52 }}
{{- fail (printf "%s is too long: a StatefulSet makes no pod if its name has over 52 characters" $name) }}
{{- end }}
{{- include "reef.refuseRounded" (list (printf "agents.%s.config" $id) $agent.config) }}
{{- $labels := printf "%s\napp.kubernetes.io/component: %q" (include "reef.labels" $) $id }}
{{- $secrets := compact (append $agent.sharedSecrets $agent.secret) }}
{{- /* Every pod's agent has the id "default", so only the schema keeps their memories apart, however PostgreSQL comes to be chosen. */}}
{{- $schema := include "reef.schema" (printf "%s/%s" $.Release.Namespace $name) }}
{{- $storage := dict "schema" (dig "config" "storage" "provider" "config" "schema" $schema ($own | default dict)) }}
{{- if $agent.postgres }}
{{- if not $secrets }}
{{- fail (printf "agents.%s uses postgres, and so needs a secret or sharedSecrets with REEF_STORAGE_DB_URL" $id) }}
{{- end }}
{{- $_ := set $storage "provider" "postgres" }}
{{- end }}
{{- $config := mergeOverwrite $agent.config (dict "storage" (dict "provider" (dict "config" $storage))) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
data:
  config.json: {{ toJson $config | quote }}
---
# Headless, so that a thousand agents take no addresses and no proxy rules.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: gateway, port: 8080}
    - {name: acp, port: 2529}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ ternary 0 1 $agent.stopped }}
  serviceName: {{ $name }}
  # Under the default policy, a pod that a bad config keeps from starting also holds up the update that corrects it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/config: {{ toJson $config | sha256sum | quote }}
    spec:
      automountServiceAccountToken: false
      # A Service called reef-gateway or reef-acp would otherwise set REEF_GATEWAY_PORT or REEF_ACP_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with $agent.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with $agent.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with $agent.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      containers:
        - name: reef
          image: {{ required "set defaults.image to the image that you built" $agent.image | quote }}
          env:
            - {name: REEF_CONFIG_FILE, value: /etc/reef/config.json}
            - {name: REEF_GATEWAY_PORT, value: "8080"}
            - {name: REEF_ACP_PORT, value: "2529"}
          {{- with $secrets }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: gateway, containerPort: 8080}
            - {name: acp, containerPort: 2529}
          startupProbe: {{- include "reef.probe" . | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe: {{- include "reef.probe" . | nindent 12 }}
            periodSeconds: 10
          livenessProbe: {{- include "reef.probe" . | nindent 12 }}
            periodSeconds: 30
          resources: {{ toJson $agent.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /home/dev, subPath: home}
            - {name: data, mountPath: /workspace, subPath: workspace}
            - {name: config, mountPath: /etc/reef, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $agent.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $agent.storage.size }}}
{{- end }}
