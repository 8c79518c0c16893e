"""Write files atomically, through a draft file that is renamed when it is complete."""

import os
from contextlib import suppress
from pathlib import Path

from pytest_perfparity.core.errors import UserError

# A draft is named `.<process id>-<random>.perfparity-draft`.
_DRAFT_SUFFIX = ".perfparity-draft"


def write_atomically(path: Path, text: str, label: str) -> None:
    """Replace the file completely or not at all, even if the process dies or the disk fills."""
    draft = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}{_DRAFT_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if not isinstance(error, OSError):
            raise
        raise UserError(
            f"{label}: cannot be written ({error.strerror or error}) and was left as it was; "
            "check the folder's permissions and the free space"
        ) from None


def sweep_drafts(folder: Path) -> None:
    """Remove the drafts left by killed processes, but not those of an update that is running."""
    if os.name != "posix":
        return
    for draft in folder.rglob(f".*-*{_DRAFT_SUFFIX}"):
        if _writer_is_gone(draft):
            with suppress(OSError):
                draft.unlink()


def _writer_is_gone(draft: Path) -> bool:
    process_id = draft.name[1:].partition("-")[0]
    try:
        os.kill(int(process_id), 0)  # Signal 0 only checks that the process exists.
    except ProcessLookupError:
        return True
    except (OSError, ValueError, OverflowError):
        return False  # It is another user's process, or the name is not one of ours.
    return False
