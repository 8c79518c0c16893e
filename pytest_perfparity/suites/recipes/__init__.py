"""The recipes gate: builders that return a config."""
