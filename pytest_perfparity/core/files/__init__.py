"""Readers for the files that users write, and an atomic writer."""
