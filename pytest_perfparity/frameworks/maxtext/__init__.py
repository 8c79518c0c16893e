"""Support for MaxText."""
