"""Another git revision as the legacy side: its files, its imports, and the subprocess that builds it."""
