"""The settings file, validated in full before any of the user's code is imported."""
