"""Keeps one case's result from depending on the cases that ran before it."""
