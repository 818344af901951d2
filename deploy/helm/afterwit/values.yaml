image:
  # No image is published: build deploy/Dockerfile and push it to a registry of your own.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret whose keys become environment variables. It must hold AFTERWIT_DATABASE_URL and AFTERWIT_API_KEY.
existingSecret: ""
# Without one, the chart makes a Secret of these. Add others, such as AFTERWIT_LLM_API_KEY.
secrets:
  AFTERWIT_DATABASE_URL: ""
  AFTERWIT_API_KEY: ""

# Settings for both replicas and workers.
env:
  AFTERWIT_LOG_FORMAT: json
  AFTERWIT_INDEX_MEGABYTES: "1024"

api:
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}

# With no workers, the API replicas run the background work.
worker:
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}

service:
  type: ClusterIP
  port: 8888

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
