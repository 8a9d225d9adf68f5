# From the project's root, with a token in .env: docker compose -f deploy/compose.yaml up -d
name: dejalink

services:
  dejalink:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # Docker restarts after any exit, and each start with a missing intent costs a Discord login.
    command: [run, --hold-on-error]
    init: true # or a stop would be ignored while Python is still starting
    env_file: ../.env
    environment: # these overrule .env, whose listen addresses would be the container's loopback
      DEJALINK_HEALTH_LISTEN: 0.0.0.0:9464
      DEJALINK_TELEGRAM_WEBHOOK_LISTEN: 0.0.0.0:8443
    ports: # on the host's loopback, for monitoring and for the webhook's reverse proxy
      - 127.0.0.1:9464:9464
      - 127.0.0.1:8443:8443
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 20s

volumes:
  data:
