"""The formats that belong to no single training framework.

Each module defines a `FORMAT` of one of the types in `logs/format_types.py`. To add a format,
write such a module and list it in `frameworks/log_formats.py`.
"""
