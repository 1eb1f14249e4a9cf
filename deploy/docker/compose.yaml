# A fleet on one machine: TLS, the server, RabbitMQ, a CPU worker and, with --profile gpu, a GPU worker.
# new-env.sh writes the .env that it needs. See docs/deployment.md.
name: reprobot

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: {driver: local}

x-reprobot: &reprobot
  <<: *confined
  image: reprobot
  pull_policy: never
  init: true
  stop_grace_period: 30s

x-worker: &worker
  <<: *reprobot
  networks: [fleet]
  depends_on:
    broker: {condition: service_healthy}
  security_opt:
    - no-new-privileges:true
    # Docker's own seccomp and AppArmor profiles refuse bubblewrap's namespaces and mounts.
    - seccomp=seccomp.json
    - apparmor=unconfined
    # The kernel refuses the jail a /proc of its own while parts of the container's are covered.
    - systempaths=unconfined
  # This container is given no cgroups of its own, so these are the bounds on all of its jails together.
  mem_limit: ${WORKER_MEMORY:-16g}
  memswap_limit: ${WORKER_MEMORY:-16g}
  pids_limit: 4096

services:
  proxy:
    <<: *confined
    image: caddy:2
    cap_add: [NET_BIND_SERVICE]
    ports: ["80:80", "443:443"]
    networks: [front]
    environment:
      SITE_HOST: ${SITE_HOST:?run new-env.sh}
      UPSTREAM: server:8080
    volumes:
      - ../Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs: [/config]

  server:
    <<: *reprobot
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
    networks: [front, fleet]
    depends_on:
      broker: {condition: service_healthy}
    env_file: ${APP_DIR:-/etc/reprobot}/reprobot.env
    environment:
      REPROBOT_PRIVATE_KEY_FILE: /run/secrets/app-key
      REPROBOT_BROKER_URL: amqp://reprobot-server:${REPROBOT_BROKER_SERVER_PASSWORD:?run new-env.sh}@broker/reprobot
    secrets: [app-key]
    volumes:
      - data:/var/lib/reprobot
      - server-cache:/var/cache/reprobot
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/healthz')"]

  broker-definitions:
    <<: *reprobot
    restart: "no"
    network_mode: none
    entrypoint: [sh, -c, reprobot broker-definitions > /var/lib/reprobot-broker/definitions.json]
    environment:
      REPROBOT_BROKER_SERVER_PASSWORD: ${REPROBOT_BROKER_SERVER_PASSWORD:?run new-env.sh}
      REPROBOT_BROKER_CPU_PASSWORD: ${REPROBOT_BROKER_CPU_PASSWORD:?run new-env.sh}
      REPROBOT_BROKER_GPU_PASSWORD: ${REPROBOT_BROKER_GPU_PASSWORD:?run new-env.sh}
    volumes:
      - broker-definitions:/var/lib/reprobot-broker

  broker:
    <<: *confined
    image: rabbitmq:4.0
    user: rabbitmq
    hostname: broker  # RabbitMQ files its queues under this name
    networks: [fleet]
    depends_on:
      broker-definitions: {condition: service_completed_successfully}
    volumes:
      - ./rabbitmq.conf:/etc/rabbitmq/conf.d/20-reprobot.conf:ro
      - broker-definitions:/var/lib/reprobot-broker:ro
      - broker:/var/lib/rabbitmq
    healthcheck:
      # Not rabbitmq-diagnostics: at the first start it would race the broker to create the Erlang cookie.
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/5672"]
      start_period: 5m

  cpu-worker:
    <<: *worker
    command: [worker, --queue, cpu]
    env_file:
      - path: ${APP_DIR:-/etc/reprobot}/worker-cpu.env
        required: false
    environment:
      REPROBOT_BROKER_URL: amqp://reprobot-cpu:${REPROBOT_BROKER_CPU_PASSWORD:?run new-env.sh}@broker/reprobot
      REPROBOT_SERVER_URL: http://server:8080
    volumes:
      - cpu-cache:/var/cache/reprobot

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: [worker, --queue, gpu]
    env_file:
      - path: ${APP_DIR:-/etc/reprobot}/worker-gpu.env
        required: false
    # By CDI: NVIDIA's older runtime covers parts of /proc.
    devices: [nvidia.com/gpu=all]
    environment:
      REPROBOT_BROKER_URL: amqp://reprobot-gpu:${REPROBOT_BROKER_GPU_PASSWORD:?run new-env.sh}@broker/reprobot
      REPROBOT_SERVER_URL: http://server:8080
    volumes:
      - gpu-cache:/var/cache/reprobot

secrets:
  app-key:
    file: ${APP_DIR:-/etc/reprobot}/reprobot.pem

networks:
  front:
  fleet:

volumes:
  certificates:
  data:
  server-cache:
  broker-definitions:
  broker:
  cpu-cache:
  gpu-cache:
