"""A small training stack in the middle of a migration, from a table of workloads to flat recipes."""
