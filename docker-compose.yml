# Copy .env.example to .env, fill it in, then run `docker compose up --detach`.
# docs/deployment.md has the rest.
name: citeloop

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-backend-role: &backend-role
  <<: *role
  env_file:
    - path: .env
      required: false
  environment: &servers
    CITELOOP_REDIS_URL: redis://redis:6379/0
    CITELOOP_CHROMA_URL: http://chroma:8000
  # Shared only so that each model is downloaded once.
  volumes:
    - models:/var/cache/citeloop
  networks: [default, storage]
  depends_on:
    redis: { condition: service_healthy }
    chroma: { condition: service_healthy }

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 3
  # A first start downloads models.
  start_period: 10m

services:
  redis:
    image: redis:8
    # A power cut can tear the file's end. Redis would then not start, or replay half a write.
    entrypoint:
      - sh
      - -c
      - |
        manifest=appendonlydir/appendonly.aof.manifest
        if [ -f $$manifest ] && ! redis-check-aof $$manifest; then
          copy=appendonlydir.torn-$$(date +%s)
          cp -a appendonlydir $$copy && echo y | redis-check-aof --fix $$manifest || exit 1
          echo "The append-only file was repaired. A copy from before is in $$PWD/$$copy."
        fi
        exec docker-entrypoint.sh "$$@"
      - --
    # An accepted job is on disk before its 202, and is never evicted.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes:
      - redis:/data
    networks: [storage]
    healthcheck:
      <<: *probe
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  chroma:
    image: chromadb/chroma:1.5.9
    restart: unless-stopped
    volumes:
      - chroma:/data
    networks: [storage]
    healthcheck:
      <<: *probe
      # The image has neither curl nor Python.
      test: [CMD, bash, -c, ": > /dev/tcp/127.0.0.1/8000"]

  api:
    <<: *backend-role
    command: [citeloop, api, --host, 0.0.0.0, --port, "8000"]
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:8000:8000"]
    stop_grace_period: 15s
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

  worker-queries:
    <<: *backend-role
    command: [citeloop, worker, --queue, queries]
    # Longer than CITELOOP_DRAIN_TIMEOUT, after which a worker hands its jobs over.
    stop_grace_period: 30s
    healthcheck:
      <<: *probe
      test: [CMD, python, -P, -m, workers.health, queries]

  worker-ingest:
    <<: *backend-role
    command: [citeloop, worker, --queue, ingest]
    environment:
      <<: *servers
      CITELOOP_DATA: /documents
    volumes:
      - models:/var/cache/citeloop
      - ${CITELOOP_DATA:-./data}:/documents:ro
    stop_grace_period: 30s
    healthcheck:
      <<: *probe
      test: [CMD, python, -P, -m, workers.health, ingest]

  mcp:
    <<: *backend-role
    command: [citeloop, mcp, --transport, http, --host, 0.0.0.0, --port, "8765"]
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:8765:8765"]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8765'); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

  # It holds no key: each visitor types their own, or signs in.
  ui:
    <<: *role
    command: [citeloop, ui, --host, 0.0.0.0, --port, "8501"]
    environment:
      CITELOOP_URL: http://api:8000
      CITELOOP_OIDC_ISSUER: ${CITELOOP_OIDC_ISSUER:-}
      CITELOOP_OIDC_AUDIENCE: ${CITELOOP_OIDC_AUDIENCE:-}
      CITELOOP_OIDC_CLIENT_ID: ${CITELOOP_OIDC_CLIENT_ID:-}
      CITELOOP_OIDC_CLIENT_SECRET: ${CITELOOP_OIDC_CLIENT_SECRET:-}
      CITELOOP_OIDC_SCOPES: ${CITELOOP_OIDC_SCOPES:-}
    ports: ["${PUBLISH_ADDRESS:-127.0.0.1}:8501:8501"]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8501'); c.request('GET', '/_stcore/health'); assert c.getresponse().status == 200"]

  model:
    <<: *role
    profiles: [local-model]
    command: [citeloop, model, --host, 0.0.0.0, --port, "8080"]
    env_file:
      - path: .env
        required: false
    volumes:
      - models:/var/cache/citeloop
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8080'); c.request('GET', '/health'); assert c.getresponse().status == 200"]

networks:
  # Neither Redis nor Chroma asks for a password, so nothing outside may reach them.
  storage:
    internal: true

volumes:
  redis:
  chroma:
  models:
