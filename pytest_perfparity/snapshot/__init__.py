"""Turns any config into a plain tree, and finds the differences between two trees."""
