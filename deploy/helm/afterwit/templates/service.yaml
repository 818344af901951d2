apiVersion: v1
kind: Service
metadata:
  name: {{ include "afterwit.name" . }}
  labels:
    {{- include "afterwit.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "afterwit.labels" . | nindent 4 }}
    app.kubernetes.io/component: api
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
