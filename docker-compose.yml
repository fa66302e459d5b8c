# See docs/engine.md. The databases publish no port, and every published port is on loopback.
name: holdpoint

x-postgres: &postgres
  image: postgres:16
  restart: unless-stopped
  healthcheck:
    # Over TCP, because the temporary server of the first start already answers on its socket.
    test: [CMD-SHELL, pg_isready -h 127.0.0.1 -U "$$POSTGRES_USER"]
    interval: 5s
    timeout: 5s
    retries: 30

x-temporal-setup: &temporal-setup
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes:
    - ./docker/temporal:/setup:ro

x-holdpoint: &holdpoint
  build: .
  init: true
  restart: unless-stopped
  # A call in flight gets its whole time-out, and is then recorded.
  stop_grace_period: 2m
  expose: ["9464"]
  logging:
    driver: local
  environment:
    LEDGER_URL: postgres://holdpoint:${LEDGER_PASSWORD:-holdpoint}@ledger:5432/holdpoint
  volumes:
    - ./docker/holdpoint.yaml:/project/holdpoint.yaml:ro
  depends_on:
    ledger: { condition: service_healthy }
    mailpit: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, holdpoint, doctor]
    interval: 30s
    timeout: 20s
    start_period: 30s
    retries: 3

services:
  holdpoint:
    <<: *holdpoint
    command: [up]
    ports:
      - 127.0.0.1:7420:7420

  worker:
    <<: *holdpoint
    command: [worker]

  ledger:
    <<: *postgres
    environment:
      POSTGRES_USER: holdpoint
      POSTGRES_PASSWORD: ${LEDGER_PASSWORD:-holdpoint}
    volumes:
      - ledger:/var/lib/postgresql/data

  temporal-database:
    <<: *postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:-temporal}
    volumes:
      - temporal-database:/var/lib/postgresql/data

  temporal-schema:
    <<: *temporal-setup
    command: [/setup/schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:-temporal}
    depends_on:
      temporal-database: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: temporal-database
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DATABASE_PASSWORD:-temporal}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/holdpoint.yaml
    volumes:
      - ./docker/temporal/dynamic-config.yaml:/etc/temporal/config/dynamicconfig/holdpoint.yaml:ro
    ports:
      - 127.0.0.1:7233:7233
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      timeout: 3s
      start_period: 30s
      retries: 30

  temporal-namespace:
    <<: *temporal-setup
    command: [/setup/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      temporal: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
      interval: 10s
      timeout: 5s
      retries: 6

  mailpit:
    image: axllent/mailpit:v1.30.1
    restart: unless-stopped
    environment:
      MP_DATABASE: /data/mailpit.db
      # Stored mails are our receipts, and by default only the last 500 are kept.
      MP_MAX_MESSAGES: 0
      MP_DISABLE_VERSION_CHECK: "true"
    volumes:
      - mailpit:/data
    ports:
      - 127.0.0.1:1025:1025
      - 127.0.0.1:8025:8025
    healthcheck:
      test: [CMD, /mailpit, readyz]
      interval: 5s
      timeout: 3s
      retries: 12

volumes:
  ledger:
  temporal-database:
  mailpit:
