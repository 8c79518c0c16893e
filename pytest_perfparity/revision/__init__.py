"""Building the cases from the code of an old git revision, in a subprocess."""
