# wfstate beside n8n, which has the node and a credential for it. In this folder:
#
#   docker compose up --build
#
# Then open http://localhost:5678. docs/guides/container.md has the rest.
name: wfstate-n8n

services:
  # Makes a random token for the two others to share, unless an earlier start made one.
  token:
    build: ../..
    entrypoint:
      - python
      - -c
      - |
        from secrets import token_hex
        from wfstate_local.data_folder import DataFolder
        from wfstate_local.durable import write_privately

        if not (file := DataFolder.default().token).exists():
            write_privately(file, f"wfs_default_{token_hex(8)}_{token_hex(32)}\n".encode())
    healthcheck:
      disable: true
    network_mode: none
    volumes:
      - token:/data

  wfstate:
    build: ../..
    depends_on:
      token:
        condition: service_completed_successfully
    environment:
      WFSTATE_FIRST_TOKEN_FILE: /shared/token
    ports:
      - "127.0.0.1:8787:8787"
    restart: unless-stopped
    volumes:
      - state:/data
      - token:/shared:ro

  n8n:
    build:
      context: ../..
      dockerfile: examples/compose/n8n.Dockerfile
    depends_on:
      wfstate:
        condition: service_healthy
    environment:
      WFSTATE_URL: http://wfstate:8787
      WFSTATE_TOKEN_FILE: /shared/token
      # Safari keeps no secure cookie from http://localhost. Remove this when you add TLS.
      N8N_SECURE_COOKIE: "false"
    ports:
      - "127.0.0.1:5678:5678"
    restart: unless-stopped
    # n8n gives the executions that are under way 30 s to finish.
    stop_grace_period: 35s
    volumes:
      - n8n:/home/node/.n8n
      - token:/shared:ro

volumes:
  n8n:
  state:
  token:
