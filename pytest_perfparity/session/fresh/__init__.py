"""Before an update writes a golden, a fresh pytest process builds the case again."""
