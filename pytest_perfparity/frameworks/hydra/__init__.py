"""Support for configs that Hydra composes."""
