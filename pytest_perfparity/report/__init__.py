"""Renders the results of a run as terminal text, Markdown, HTML and JSON."""
