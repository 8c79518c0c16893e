"""Reads recipes that are files, and remembers the line that set each value."""
