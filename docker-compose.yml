# Refdesk on one machine. docs/deployment.md says what to put into .env, beside this file.
name: refdesk

x-refdesk: &refdesk
  build:
    context: .
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    REFDESK_DATABASE_URL: postgresql://refdesk@postgres/refdesk
    PGPASSWORD: ${REFDESK_DATABASE_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
    REFDESK_REDIS_URL: redis://:${REFDESK_REDIS_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@redis/0
    # .env also holds the superuser's password, which Refdesk must not have.
    POSTGRES_PASSWORD: ""
  volumes:
    - type: bind
      source: ${REFDESK_FOLDER:?set it in .env, to the folder that holds refdesk.toml and the exports}
      target: /etc/refdesk
      read_only: true
      bind:
        create_host_path: false
    - cache:/cache
    # On disk, since a Confluence export's pages pass through it.
    - /tmp
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, servers]
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, curl, --silent, --fail-with-body, --noproxy, "*", "http://127.0.0.1:9464/readyz"]
    interval: 10s
    timeout: 15s
    # The first start downloads the models.
    start_period: 30m
  stop_grace_period: 1m
  restart: unless-stopped
  logging: &logging
    driver: local

services:
  bot:
    <<: *refdesk
    command: [bot, --host, 0.0.0.0, --monitoring, "0.0.0.0:9464"]
    # For a reverse proxy on this machine. Slack's Socket Mode needs neither.
    ports:
      - 127.0.0.1:${REFDESK_SLACK_PORT:-3000}:3000
      - 127.0.0.1:${REFDESK_TEAMS_PORT:-3978}:3978

  # The HTTP API and MCP. To run it, put COMPOSE_PROFILES=api into .env.
  api:
    <<: *refdesk
    profiles: [api]
    command: [api, --host, 0.0.0.0, --port, "8470", --monitoring, "0.0.0.0:9464"]
    # For a reverse proxy on this machine.
    ports:
      - 127.0.0.1:${REFDESK_API_PORT:-8470}:8470

  worker:
    <<: *refdesk
    command: [worker, --monitoring, "0.0.0.0:9464"]

  scheduler:
    <<: *refdesk
    command: [scheduler, --monitoring, "0.0.0.0:9464"]

  postgres:
    image: pgvector/pgvector:pg18
    command:
      - postgres
      - --shared_buffers=256MB
      - --work_mem=32MB
      - --random_page_cost=1.1
      # A failing statement, and the details of its error, may quote a document.
      - --log_error_verbosity=terse
      - --log_min_error_statement=panic
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
      REFDESK_DATABASE_PASSWORD: ${REFDESK_DATABASE_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql
      - ./deploy/database.sql:/docker-entrypoint-initdb.d/refdesk.sql:ro
    shm_size: 512mb
    networks: [servers]
    healthcheck:
      # Over TCP, because the server that runs the first set-up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      start_period: 1m
    stop_grace_period: 1m
    restart: unless-stopped
    logging: *logging

  # It carries only task messages, so it saves nothing.
  redis:
    image: redis:8-alpine
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REFDESK_REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REFDESK_REDIS_PASSWORD:?}
    read_only: true
    cap_drop: [ALL]
    networks: [servers]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped
    logging: *logging

networks:
  servers:
    internal: true

volumes:
  cache:
  database:
