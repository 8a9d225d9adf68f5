# From the project's root, with a token in .env: docker compose -f deploy/compose.yaml up -d
name: dejalink

services:
  dejalink:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 20s

volumes:
  data:
