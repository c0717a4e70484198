name: oraclust

services:
  oraclust:
    build: ..
    environment:
      ORACLUST_ADMIN_TOKEN: ${ORACLUST_ADMIN_TOKEN:?set it to 32 or more random characters}
      ORACLUST_LEDGER: postgresql://oraclust@postgres/oraclust
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a random password}
    ports:
      - 127.0.0.1:50051:50051
    volumes:
      - ./config:/etc/oraclust:ro
      - certificate:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: oraclust
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a random password}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the socket already answers while the database is being created.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=oraclust]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  certificate:
  ledger:
