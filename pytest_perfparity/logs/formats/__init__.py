"""One module for each format. To add one, write it and list it in `logs/read.py`.

A log format has a class `Reader(recorder)` with `read(line)`, and a `CUE` that each line it wants contains.
A JSON format has `read(document, recorder)`, which returns False for a document that is not its own.
"""
