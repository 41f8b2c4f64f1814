"""Alembic's scripts, installed as `evod.migrations`."""
