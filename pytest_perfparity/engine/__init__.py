"""What the three gates share: the user's project, suites, verdicts, and the golden and legacy checks."""
