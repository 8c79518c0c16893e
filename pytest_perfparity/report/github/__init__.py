"""GitHub: the step summary and annotations under Actions, and the comment on a pull request."""
