"""The runs gate: measured jobs against their baselines."""
