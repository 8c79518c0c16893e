"""The user's own hydra-core, which is optional, and so is imported only inside functions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_perfparity.core.errors import UserError

_OLDEST_VERSION = (1, 3)
_HOW_TO_INSTALL = "run `pip install 'pytest-perfparity[hydra]'`"


def require_hydra() -> None:
    try:
        import hydra
    except ImportError as error:
        message = f"the framework hydra needs hydra-core ({error}); {_HOW_TO_INSTALL}"
        raise UserError(message) from None
    version = getattr(hydra, "__version__", "0")
    if tuple(int(part) for part in version.split(".")[:2] if part.isdecimal()) < _OLDEST_VERSION:
        raise UserError(f"the framework hydra needs hydra-core 1.3 or later; {_HOW_TO_INSTALL}")


@contextmanager
def using_hydra() -> Iterator[None]:
    """Use Hydra inside this block. It is never initialized, and registers no resolver."""
    from hydra.version import VersionBase

    # Hydra picks a `version_base` on first use, which the user's own code may yet want to pick.
    version_base = VersionBase.instance()
    chosen = version_base.version_base
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        version_base.version_base = chosen
