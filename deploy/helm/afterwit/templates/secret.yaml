{{- if not .Values.existingSecret }}
{{- range list "AFTERWIT_DATABASE_URL" "AFTERWIT_API_KEY" }}
{{- $_ := required (printf "set existingSecret or secrets.%s" .) (get $.Values.secrets .) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "afterwit.name" . }}
  labels:
    {{- include "afterwit.labels" . | nindent 4 }}
data:
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ $value | toString | b64enc | quote }}
  {{- end }}
{{- end }}
