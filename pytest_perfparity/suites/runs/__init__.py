"""The runs suite, which compares measured jobs with their baselines."""
