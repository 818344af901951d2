{{- $secret := .Values.existingSecret | default (include "afterwit.name" .) }}
{{- range $role, $command := dict "api" "serve" "worker" "worker" }}
{{- $own := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "afterwit.name" $ }}-{{ $role }}
  labels:
    {{- include "afterwit.labels" $ | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "afterwit.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "afterwit.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        checksum/secrets: {{ toJson $.Values.secrets | sha256sum | quote }}
        {{- with $.Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # A Service named afterwit would otherwise set AFTERWIT_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      affinity: {{ toJson $.Values.affinity }}
      containers:
        - name: afterwit
          image: "{{ required "set image.repository" $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $command }}, --host, 0.0.0.0, --port, "8888"]
          ports:
            - {name: http, containerPort: 8888}
          envFrom:
            - secretRef: {name: {{ $secret | quote }}}
          env:
            # Named, so that a Secret without it stops the pod. Each pod would otherwise keep a SQLite file of its own.
            - name: AFTERWIT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ $secret | quote }}, key: AFTERWIT_DATABASE_URL}
            {{- if and (eq $role "api") (int $.Values.worker.replicas) }}
            - {name: AFTERWIT_WORKER_ENABLED, value: "false"}
            {{- end }}
            {{- range $name, $value := $.Values.env }}
            {{- /* toJson, since Helm would print a large number with an exponent. */}}
            - {name: {{ $name | quote }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
            {{- end }}
          {{- range $probe, $path := dict "startup" "live" "liveness" "live" "readiness" "ready" }}
          {{ $probe }}Probe:
            httpGet:
              path: /health/{{ $path }}
              port: http
              # The pod's own address would not be in AFTERWIT_ALLOWED_HOSTS.
              httpHeaders: [{name: Host, value: localhost}]
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ eq $probe "startup" | ternary 60 6 }}
          {{- end }}
          {{- if eq $role "api" }}
          lifecycle:
            # Time for the Service to stop sending requests here.
            preStop: {exec: {command: [sleep, "5"]}}
          {{- end }}
          resources: {{ toJson $own.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: data, emptyDir: {}}
{{- end }}
