"""The shared types and the small utilities that every other package uses."""
