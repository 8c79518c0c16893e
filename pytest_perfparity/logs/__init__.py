"""Logs and result files of real jobs, read as runs."""
