# PostgreSQL for trying sqlmine and for its tests:
#   docker compose up --wait
#   export SQLMINE_TEST_POSTGRES=postgresql://sqlmine:sqlmine@127.0.0.1:5432/sqlmine
services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: sqlmine
      POSTGRES_PASSWORD: ${SQLMINE_POSTGRES_PASSWORD:-sqlmine}
      POSTGRES_DB: sqlmine
    ports:
      - "127.0.0.1:${SQLMINE_POSTGRES_PORT:-5432}:5432"
    # Parallel joins need more shared memory than a container gets by default.
    shm_size: 1gb
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=sqlmine", "--dbname=sqlmine"]
      interval: 2s
      timeout: 3s
      retries: 30
