"""Shows a report on GitHub: as a step summary, as annotations and as a pull request comment."""
