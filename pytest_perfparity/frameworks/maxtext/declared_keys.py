"""Reads the keys that MaxText accepts from the source of its types.py, without running it."""

import ast
from dataclasses import dataclass, field
from pathlib import Path

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import read_text
from pytest_perfparity.core.wording import closest_match
from pytest_perfparity.recipe_files.nodes import Node

TYPES_FILE = "types.py"
#: The trainer picks one of these, and a recipe does not say which trainer it is for.
_CONFIG_CLASSES = ("MaxTextConfig", "RLConfig")


@dataclass
class DeclaredKeys:
    names: set[str] = field(default_factory=set)
    #: The sections, such as `lora`, that refuse unknown keys too.
    sections: dict[str, "DeclaredKeys"] = field(default_factory=dict)

    def refuse_others(self, config: Node) -> None:
        for key, node in config.value.items():
            if key not in self.names:
                meant = closest_match(str(key), sorted(self.names), cutoff=0.8)
                fix = f"did you mean {meant}?" if meant else "remove it"
                raise UserError(f"{node.origin}: MaxText refuses the unknown key {key}; {fix}")
            if key in self.sections and node.is_mapping:
                self.sections[key].refuse_others(node)


def read_declared_keys(file: Path, label: str) -> DeclaredKeys | None:
    """Return None if the file does not tell. base.yml cannot, as it lacks many valid keys."""
    if not file.is_file():
        return None
    try:
        module = ast.parse(read_text(file, label))
    except SyntaxError:  # MaxText may need a newer Python than this one.
        return None
    classes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}

    keys = DeclaredKeys()
    for name in _CONFIG_CLASSES:
        if name in classes and not _add_fields(keys, classes[name], classes):
            return None
    if not keys.names:
        return None
    return keys


def _add_fields(keys: DeclaredKeys, model: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> bool:
    """Add a class's fields. Return False if it has a base from another file, which may add more."""
    others = {name: node for name, node in classes.items() if node is not model}
    for base in map(ast.unparse, model.bases):
        if base.rpartition(".")[2] == "BaseModel":
            continue
        if base not in others or not _add_fields(keys, others[base], others):
            return False

    for statement in model.body:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            keys.names.add(statement.target.id)
            section_class = others.get(ast.unparse(statement.annotation))
            if section_class and _forbids_other_keys(section_class):
                section = DeclaredKeys()
                if _add_fields(section, section_class, others):
                    keys.sections[statement.target.id] = section
    return True


def _forbids_other_keys(model: ast.ClassDef) -> bool:
    for statement in model.body:
        if isinstance(statement, ast.Assign) and "extra='forbid'" in ast.unparse(statement):
            return True
    return False
