"""Generates a seeded library of recipes with 900 fields each, and a test file for each tool."""

import random
from pathlib import Path

#: The number of fields in each section of a config, roughly as in Megatron-Bridge.
SECTION_SIZES = {"model": 330, "optimizer": 90, "checkpoint": 70, "dataset": 60}
SECTION_SIZES.update({f"section_{number}": 35 for number in range(10)})
RECIPES_PER_MODULE = 50
OVERRIDES_PER_RECIPE = 20

SCHEMA_HEADER = """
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
    # The cheapest form in which a peer shows one field a line: \
dataclasses.asdict would cost it more.
    return {name: fields_of(section) for name, section in vars(value).items()}

def fields_of(section):
    return {name: value if type(value) in PLAIN else text(value) \
for name, value in vars(section).items()}

def text(value):
    return getattr(value, "__name__", None) or str(value)

PLAIN = {bool, int, float, str, list, dict, type(None)}
"""
TESTS = {
    "bare": """
def test_recipe(name):
    assert BUILDERS[name]()""",
    "syrupy": """
def test_recipe(name, snapshot):
    assert plain(BUILDERS[name]()) == snapshot""",
    "regressions": """
def test_recipe(name, data_regression):
    data_regression.check(plain(BUILDERS[name]()))""",
}
SETTINGS = """
pythonpath = ["."]

[recipes.perf]
modules = ["recipes"]
name_pattern = "{model}_{gpus}gpu_{gpu}_{precision}_config"
fields = { gpus = "int", gpu = ["h100", "b200"], precision = ["bf16", "fp8"] }
"""


def random_default(rng: random.Random) -> str:
    """Return the source code of a field's default value."""
    flag = rng.random() < 0.3
    size = 2 ** rng.randrange(14)
    fraction = rng.random()
    choice = f"choice_{rng.randrange(99)}"
    weights = {
        "None": 25,
        repr(flag): 38,
        repr(size): 17,
        repr(fraction): 7,
        repr(choice): 10,
        "Dtype.BF16": 0.8,
        "(0.9, 0.95)": 0.4,
        "field(default_factory=lambda: gelu)": 0.3,
        "field(default_factory=lambda: ['attn', 'mlp'])": 0.8,
        "field(default_factory=lambda: {'NCCL_DEBUG': 'WARN'})": 0.4,
        "field(default_factory=lambda: os.getcwd() + '/logs')": 0.3,
    }
    return rng.choices(list(weights), list(weights.values()))[0]


def schema_source(rng: random.Random) -> str:
    """Return a module with one dataclass for each section, and a `Config` that holds them."""
    lines = [SCHEMA_HEADER]
    for section, size in SECTION_SIZES.items():
        lines.append("@dataclass")
        lines.append(f"class {section.title()}:")
        for number in range(size - 1):
            lines.append(f"    {section}_setting_{number}: object = {random_default(rng)}")
        # The environment variable FLIPPED changes one default that every recipe inherits.
        flag_default = "FLIPPED" if section == "model" else "False"
        lines.append(f"    flag: bool = {flag_default}")

    lines.append("@dataclass")
    lines.append("class Config:")
    for section in SECTION_SIZES:
        lines.append(f"    {section}: object = field(default_factory={section.title()})")
    return "\n".join(lines)


def recipe_source(number: int, rng: random.Random) -> str:
    """Return a builder function that overrides some random fields of the default config."""
    gpus = 2 ** rng.randrange(3, 11)
    gpu = rng.choice(["h100", "b200"])
    precision = rng.choice(["bf16", "fp8"])
    lines = [
        f"def m{number}_{gpus}gpu_{gpu}_{precision}_config() -> Config:",
        "    config = Config()",
    ]

    weights = list(SECTION_SIZES.values())
    for section in rng.choices(list(SECTION_SIZES), weights, k=OVERRIDES_PER_RECIPE):
        value = rng.choice([rng.randrange(9999), rng.random(), True, f"value_{rng.randrange(999)}"])
        setting = rng.randrange(SECTION_SIZES[section] - 1)
        lines.append(f"    config.{section}.{section}_setting_{setting} = {value!r}")
    lines.append("    return config")
    return "\n".join(lines)


def write_library(folder: Path, count: int) -> None:
    """Write a project with `count` recipes into `folder`. It is the same every time."""
    rng = random.Random(0)
    files = {
        "schema.py": schema_source(rng),
        "cases.py": CASES,
        "perfparity.toml": SETTINGS,
        "compact.toml": f'golden = "compact"{SETTINGS}goldens = "compact"',
        "recipes/__init__.py": "",
        "pytest.ini": "[pytest]\npythonpath = .",
    }
    for tool, test in TESTS.items():
        files[f"test_{tool}.py"] = f"from cases import *\n@every_recipe{test}"
    for start in range(0, count, RECIPES_PER_MODULE):
        stop = min(start + RECIPES_PER_MODULE, count)
        recipes = [recipe_source(number, rng) for number in range(start, stop)]
        files[f"recipes/part_{start}.py"] = "\n".join(["from schema import Config", *recipes])

    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text(text + "\n")
