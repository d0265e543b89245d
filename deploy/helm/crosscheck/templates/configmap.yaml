{{- if .Values.defaultConfig }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "crosscheck.metadata" . | nindent 2 }}
data:
  defaults.yml: |
    {{- toYaml .Values.defaultConfig | nindent 4 }}
{{- end }}
