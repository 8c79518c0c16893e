"""A seeded library of recipes with 900 fields each, and a test file for each tool that checks it."""

import random
from pathlib import Path

# About as Megatron-Bridge's container is divided.
SECTIONS = {"model": 330, "optimizer": 90, "checkpoint": 70, "dataset": 60} | {
    f"section_{n}": 35 for n in range(10)
}
RECIPES_IN_A_MODULE = 50
OVERRIDES = 20

HEADER = """
import enum, os
from dataclasses import dataclass, field

FLIPPED = bool(os.environ.get("FLIPPED"))

class Dtype(enum.Enum):
    BF16 = "bf16"
    FP32 = "fp32"

def gelu(x): ...
"""
CASES = """
import importlib, pkgutil, pytest, recipes

BUILDERS = {
    name: builder
    for module in pkgutil.iter_modules(recipes.__path__, "recipes.")
    for name, builder in vars(importlib.import_module(module.name)).items()
    if name.endswith("_config")
}
every_recipe = pytest.mark.parametrize("name", BUILDERS)

def plain(value):
    # The cheapest form in which a peer shows one field a line: dataclasses.asdict would cost it more.
    return {name: fields_of(section) for name, section in vars(value).items()}

def fields_of(section):
    return {name: value if type(value) in PLAIN else text(value) for name, value in vars(section).items()}

def text(value):
    return getattr(value, "__name__", None) or str(value)

PLAIN = {bool, int, float, str, list, dict, type(None)}
"""
TESTS = {
    "bare": "def test_recipe(name):\n    assert BUILDERS[name]()",
    "syrupy": "def test_recipe(name, snapshot):\n    assert plain(BUILDERS[name]()) == snapshot",
    "regressions": "def test_recipe(name, data_regression):\n    data_regression.check(plain(BUILDERS[name]()))",
}
SETTINGS = """
pythonpath = ["."]

[recipes.perf]
modules = ["recipes"]
name_pattern = "{model}_{gpus}gpu_{gpu}_{precision}_config"
fields = { gpus = "int", gpu = ["h100", "b200"], precision = ["bf16", "fp8"] }
"""


def default_of_a_field(rng: random.Random) -> str:
    weights = {
        "None": 25,
        str(rng.random() < 0.3): 38,
        str(2 ** rng.randrange(14)): 17,
        repr(rng.random()): 7,
        repr(f"choice_{rng.randrange(99)}"): 10,
        "Dtype.BF16": 0.8,
        "(0.9, 0.95)": 0.4,
        "field(default_factory=lambda: gelu)": 0.3,
        "field(default_factory=lambda: ['attn', 'mlp'])": 0.8,
        "field(default_factory=lambda: {'NCCL_DEBUG': 'WARN'})": 0.4,
        "field(default_factory=lambda: os.getcwd() + '/logs')": 0.3,
    }
    return rng.choices(list(weights), list(weights.values()))[0]


def schema(rng: random.Random) -> str:
    lines = [HEADER]
    for section, size in SECTIONS.items():
        lines += ["@dataclass", f"class {section.title()}:"]
        lines += [
            f"    {section}_setting_{n}: object = {default_of_a_field(rng)}"
            for n in range(size - 1)
        ]
        lines += [f"    flag: bool = {'FLIPPED' if section == 'model' else False}"]
    lines += ["@dataclass", "class Config:"]
    lines += [
        f"    {section}: object = field(default_factory={section.title()})" for section in SECTIONS
    ]
    return "\n".join(lines)


def recipe(number: int, rng: random.Random) -> str:
    name = f"m{number}_{2 ** rng.randrange(3, 11)}gpu_{rng.choice(['h100', 'b200'])}_{rng.choice(['bf16', 'fp8'])}_config"
    lines = [f"def {name}() -> Config:", "    config = Config()"]
    for section in rng.choices(list(SECTIONS), list(SECTIONS.values()), k=OVERRIDES):
        value = rng.choice([rng.randrange(9999), rng.random(), True, f"value_{rng.randrange(999)}"])
        lines.append(
            f"    config.{section}.{section}_setting_{rng.randrange(SECTIONS[section] - 1)} = {value!r}"
        )
    return "\n".join([*lines, "    return config"])


def write_library(folder: Path, count: int) -> None:
    rng = random.Random(0)
    files = {
        "schema.py": schema(rng),
        "cases.py": CASES,
        "perfparity.toml": SETTINGS,
        "recipes/__init__.py": "",
    }
    files["pytest.ini"] = "[pytest]\npythonpath = ."
    files |= {
        f"test_{tool}.py": f"from cases import *\n@every_recipe\n{test}"
        for tool, test in TESTS.items()
    }
    for first in range(0, count, RECIPES_IN_A_MODULE):
        recipes = (
            recipe(number, rng) for number in range(first, min(first + RECIPES_IN_A_MODULE, count))
        )
        files[f"recipes/part_{first}.py"] = "\n".join(["from schema import Config", *recipes])
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text + "\n")
