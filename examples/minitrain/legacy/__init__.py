"""The old path, which the migration will delete."""
