# Set AFTERWIT_API_KEY and POSTGRES_PASSWORD, then: docker compose -f deploy/compose.yaml up --build
name: afterwit

services:
  afterwit:
    image: afterwit:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      AFTERWIT_API_KEY: ${AFTERWIT_API_KEY:?choose the key that clients must send}
      AFTERWIT_DATABASE_URL: postgresql://afterwit@postgres/afterwit
      # Apart from the URL, so that no character in it needs escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      AFTERWIT_LLM: ${AFTERWIT_LLM:-}
      AFTERWIT_LLM_API_KEY: ${AFTERWIT_LLM_API_KEY:-}
      AFTERWIT_LLM_BASE_URL: ${AFTERWIT_LLM_BASE_URL:-}
    # Afterwit does not speak TLS, so other machines should come through a proxy that does.
    ports: ["127.0.0.1:8888:8888"]
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: afterwit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, afterwit]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
