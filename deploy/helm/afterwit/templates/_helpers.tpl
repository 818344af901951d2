{{- define "afterwit.name" -}}
{{- ternary .Release.Name (printf "%s-afterwit" .Release.Name) (contains "afterwit" .Release.Name) | trunc 56 | trimSuffix "-" -}}
{{- end -}}

{{- define "afterwit.labels" -}}
app.kubernetes.io/name: afterwit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}
