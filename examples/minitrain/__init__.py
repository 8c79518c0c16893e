"""A small training stack that is migrating from a table of workloads to flat recipes."""
