"""How goldens are stored: their file format, their folder and their history in git."""
