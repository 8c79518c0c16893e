"""The shell scripts that launch the recipes of NeMo RL's own repository."""

from pathlib import Path

_FOLDER = "tests/test_suites"


class LaunchScripts:
    """A script has the name of its recipe. It is only read, never run."""

    def __init__(self, root: Path) -> None:
        self._paths = {path.stem: path for path in sorted((root / _FOLDER).rglob("*.sh"))}

    def text_of(self, recipe: str) -> str | None:
        """Return the script without its comment lines, or None if the recipe has none."""
        if recipe not in self._paths:
            return None
        try:
            lines = self._paths[recipe].read_text(encoding="utf-8", errors="replace").splitlines()
        except OSError:
            return None
        return "\n".join(line for line in lines if not line.lstrip().startswith("#"))
