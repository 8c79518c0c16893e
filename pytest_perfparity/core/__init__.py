"""The vocabulary and the small utilities that every other package uses."""
