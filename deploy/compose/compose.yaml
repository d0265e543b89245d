# Gitea with crosscheck beside it. docs/deploy.md gives the steps.
name: crosscheck

services:
  gitea:
    image: docker.gitea.com/gitea:1.25.5
    restart: unless-stopped
    environment:
      GITEA__server__ROOT_URL: http://localhost:3000/
      GITEA__server__DISABLE_SSH: "true"
      GITEA__security__INSTALL_LOCK: "true"
      GITEA__service__DISABLE_REGISTRATION: "true"
      # Gitea sends no webhook to a private address that is not listed.
      GITEA__webhook__ALLOWED_HOST_LIST: crosscheck
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:3000/api/healthz"]
      interval: 5s
      start_period: 1m
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - gitea:/data

  crosscheck:
    build: ../..
    restart: unless-stopped
    depends_on: [gitea]
    env_file:
      - path: crosscheck.env
        required: false # Gitea must run before there is a token
    environment:
      CROSSCHECK_GITEA_URL: http://gitea:3000
      CROSSCHECK_GITEA_PUBLIC_URL: http://localhost:3000
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    tmpfs: [/tmp]
    volumes:
      - crosscheck:/data

volumes:
  gitea:
  crosscheck:
