{{- define "gcmeter.name" -}}
{{- $name := ternary .Release.Name (printf "%s-gcmeter" .Release.Name) (contains "gcmeter" .Release.Name) }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "gcmeter.selector" -}}
app.kubernetes.io/name: gcmeter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes a list: the root context, and further labels. */}}
{{- define "gcmeter.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ include "gcmeter.name" $root }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "gcmeter.selector" $root | nindent 4 }}
    app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ $root.Release.Service }}
    {{- with last . }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
