"""The checks behind the built-in rules. They read a `Job`, and so hold for any framework."""
