apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "afterwit.name" . }}-api
  labels:
    {{- include "afterwit.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "afterwit.labels" . | nindent 6 }}
      app.kubernetes.io/component: api
