"""Results in; terminal text, Markdown, HTML and JSON out."""
