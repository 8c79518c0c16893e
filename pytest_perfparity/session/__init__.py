"""The gate inside a pytest session: its nodes, the run's tally, and the one writer of goldens."""
