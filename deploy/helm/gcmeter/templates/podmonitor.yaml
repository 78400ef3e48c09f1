{{- if .Values.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "gcmeter.metadata" (list . .Values.podMonitor.labels) }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gcmeter.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      {{- with .Values.bearerToken }}
      {{- if .secretName }}
      authorization:
        credentials: { name: {{ quote .secretName }}, key: {{ quote .key }} }
      {{- end }}
      {{- end }}
      relabelings:
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance }
        # These would name gcmeter's own pod, not the watched one.
        - { action: labeldrop, regex: pod|container }
{{- end }}
