"""What the command line asks of the checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class UpdateOptions:
    """The values of `--update-golden` and `--perfparity-accept`."""

    update: bool = False
    #: If given, an update takes only the changes at these path globs.
    accept: tuple[str, ...] = ()

    @property
    def takes_everything(self) -> bool:
        """Whether this is a plain update, which may also add and remove goldens."""
        return self.update and not self.accept
