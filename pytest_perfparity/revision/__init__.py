"""Other git revisions: their goldens, and their code run in a subprocess as the legacy side."""
