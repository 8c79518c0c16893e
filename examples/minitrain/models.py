"""The models that minitrain knows."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "models"


def architecture(name: str) -> dict[str, int | str]:
    """Return the keys of a model's Hugging Face config.json."""
    return json.loads((FOLDER / f"{name}.json").read_text())
