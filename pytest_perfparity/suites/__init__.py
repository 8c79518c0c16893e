"""One folder for each kind of suite, with its settings, its cases and its checks."""
