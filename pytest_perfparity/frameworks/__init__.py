"""One folder for each training framework, and a registry that lists what they provide."""
