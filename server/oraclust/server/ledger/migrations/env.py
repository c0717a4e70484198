"""Alembic runs this file, on the connection and inside the transaction that `_database` holds."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
