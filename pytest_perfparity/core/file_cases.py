"""The names of cases that are files."""

import glob
import posixpath
from pathlib import PurePosixPath


def case_name_of_file(pattern: str, file: str) -> str:
    """Return the file's path below the glob's fixed folders, without its extension.

    Both arguments are relative to the same folder. If only the glob's folders have wildcards, the
    file's own name is the same in every case, and is left out.
    """
    pattern_parts = PurePosixPath(posixpath.normpath(pattern)).parts
    path = PurePosixPath(posixpath.normpath(file))
    wildcards = [index for index, part in enumerate(pattern_parts) if glob.has_magic(part)]
    if not wildcards:
        return _stem(path.name)

    *folders, file_name = path.parts[wildcards[0] :]
    if folders and not glob.has_magic(pattern_parts[-1]):
        return "/".join(folders)
    return "/".join([*folders, _stem(file_name)])


def last_part(case: str) -> str:
    """Return the part of a case's name that `name_pattern` and the name rule read."""
    return case.rpartition("/")[2]


def _stem(file_name: str) -> str:
    return PurePosixPath(file_name.removesuffix(".gz")).stem
