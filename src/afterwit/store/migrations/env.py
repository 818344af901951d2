"""Alembic's entry point. `afterwit.store.migrate` hands it an open transaction."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True)
context.run_migrations()
