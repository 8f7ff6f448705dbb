# A database, a scheduler, workers and a render server. See docs/scaling.md.
# It needs BC_WORKSPACE, POSTGRES_PASSWORD and BC_AUTH in the environment, or in .env beside this file.

x-bc: &bc
  build: .
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  shm_size: 1gb

# Docker's seccomp profile refuses the user namespaces that Chromium's sandbox is made of. The sandbox is worth more:
# it puts a stricter filter on the processes that run pages, and keeps them from the logins and the database.
x-sandboxed: &sandboxed ["no-new-privileges:true", "seccomp:unconfined"]

x-crawler: &crawler
  <<: *bc
  environment:
    BC_DATABASE: postgresql://bc@database/bc
    # Apart from the URL, so that no character of it needs escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random password}
    TZ: ${TZ:-UTC}
  volumes:
    - ${BC_WORKSPACE:?set it to the folder of the workspace}:/workspace
  networks: [database, web]
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: bc
      POSTGRES_DB: bc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random password}
      POSTGRES_INITDB_ARGS: --encoding=UTF8
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP: while it first sets itself up, the server answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bc]
      interval: 5s
      retries: 20

  scheduler:
    <<: *crawler
    command: [run, --queue]
    security_opt: *sandboxed

  worker:
    <<: *crawler
    command: [worker]
    security_opt: *sandboxed
    stop_grace_period: 2m
    deploy:
      replicas: 2

  # It renders any address that its callers name, so it gets neither the workspace's logins nor the database's network.
  render:
    <<: *bc
    command: [serve, --ip, 0.0.0.0]
    environment:
      BC_AUTH: ${BC_AUTH:?set it to USER:PASSWORD for the render server}
    security_opt: *sandboxed
    ports:
      - 127.0.0.1:8050:8050
    networks: [render]

networks:
  database:
    internal: true
  web:
  render:

volumes:
  database:
