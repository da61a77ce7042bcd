# docs/docker.md says how to use this.
name: subnom

x-subnom: &subnom
  build:
    context: ..
    dockerfile: docker/Dockerfile
  depends_on:
    neo4j:
      condition: service_healthy
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  volumes: ["home:/home/subnom"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  NEO4J_URI: bolt://neo4j:7687
  NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set it in docker/.env, to 8 or more letters and digits}

services:
  # It has no published port: only the other two reach it.
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set it in docker/.env, to 8 or more letters and digits}
      NEO4J_server_http_enabled: "false"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-1g}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # With timed checkpoints, a large load leaves gigabytes of log to replay after a crash.
      NEO4J_db_checkpoint: VOLUME
      NEO4J_db_checkpoint_interval_volume: 100MiB
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
    volumes: ["data:/data", "logs:/logs"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7687"]
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 120s

  service:
    <<: *subnom
    environment:
      <<: *database
      SUBNOM_TOKEN: "${SUBNOM_TOKEN:-}"
      SUBNOM_PUBLIC_URL: ${SUBNOM_PUBLIC_URL:-http://localhost:${SUBNOM_PORT:-8000}}
    ports: ["127.0.0.1:${SUBNOM_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/ready')"]
      interval: 15s
      timeout: 10s
      retries: 3
      start_period: 30s

  jobs:
    <<: *subnom
    command: [jobs, run, --forever]
    environment: *database
    healthcheck:
      test: [CMD, subnom, jobs, list]
      interval: 60s
      timeout: 30s
      retries: 3
      start_period: 30s

volumes:
  data:
  logs:
  home:
