"""The new recipes: one function for each job, named for what it runs."""
