"""Recipes suites: functions that each return the config of one training job."""
