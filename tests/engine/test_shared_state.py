"""A case's result does not depend on which cases ran before it."""

import pytest
import yaml

SETTINGS = 'pythonpath = ["."]\n[recipes.perf]\nmodules = ["recipes"]'


def recorded(project, case):
    return yaml.safe_load(project.read(f"golden/perf/{case}.yaml"))


# The second builder changes every kind of shared state. The first and the third only read it.
SHARED_STATE = """
import functools, sys
from collections import OrderedDict
from dataclasses import dataclass, field
from types import SimpleNamespace

@dataclass
class Model:
    fp8: bool = False

@dataclass(slots=True)
class Slotted:
    fp8: bool = False

class Flags:
    fp8 = False

NESTED = {"model": {"fp8": False}}
RENAMED = {"old": 1}
ORDERED = OrderedDict(a=1, b=2)
ITEMS = []
TAGS = set()
MODEL = Model()
SLOTTED = Slotted()
SPACE = SimpleNamespace(fp8=False)
IN_TUPLE = ({"fp8": False},)
NUMBER = {"size": 1}
FP8 = False

def with_default(options={}):
    return options

@functools.cache
def cached():
    return Model()

@functools.lru_cache(maxsize=4)
def bounded():
    return {"fp8": False}

@functools.cache
def cached_at_import():
    return {"fp8": False}
cached_at_import()

def make_counter():
    count = 0
    def counter(step=0):
        nonlocal count
        count += step
        return count
    return counter
counter = make_counter()

def helper():
    return False

def state():
    return {
        "nested": NESTED, "renamed": RENAMED, "ordered": list(ORDERED), "items": ITEMS,
        "tags": TAGS, "model": MODEL, "slotted": SLOTTED, "space": SPACE, "in_tuple": IN_TUPLE,
        "number": NUMBER, "global": FP8, "class": Flags.fp8, "added": hasattr(Flags, "added"),
        "default": with_default(), "cached": cached(), "bounded": bounded(),
        "cached_at_import": cached_at_import(), "closure": counter(), "patched": helper(),
    }

def a_before_config():
    return state()

def b_changing_config():
    global FP8, helper
    NESTED["model"]["fp8"] = True
    RENAMED["new"] = RENAMED.pop("old")
    ORDERED.move_to_end("a")
    ITEMS.append("fp8")
    TAGS.add("fp8")
    MODEL.fp8 = SLOTTED.fp8 = SPACE.fp8 = FP8 = Flags.fp8 = Flags.added = True
    IN_TUPLE[0]["fp8"] = True
    NUMBER["size"] = 1.0
    with_default()["fp8"] = True
    cached().fp8 = True
    bounded()["fp8"] = cached_at_import()["fp8"] = True
    counter(1)
    helper = lambda: True
    return state()

def c_after_config():
    return state()
"""


def test_every_kind_of_shared_state_is_restored_after_a_builder(project):
    project.write("recipes.py", SHARED_STATE)
    project.settings(SETTINGS).update().assert_exit(0)

    before = recorded(project, "a_before_config")
    changed = recorded(project, "b_changing_config")
    assert [key for key in before if repr(before[key]) == repr(changed[key])] == []
    assert project.read("golden/perf/c_after_config.yaml") == project.read(
        "golden/perf/a_before_config.yaml"
    )


def test_the_new_builder_cannot_make_the_legacy_one_agree_and_rules_see_its_change(project):
    project.write(
        "recipes.py",
        """
        BASE = {"model": {"fp8": False}}
        def a_config():
            BASE["model"]["fp8"] = True
            return BASE
        def legacy(case):
            return BASE
        def uses_fp8(config, case):
            assert config["model"]["fp8"]
        """,
    )
    project.settings(SETTINGS, 'legacy = "recipes:legacy"', 'rules = ["recipes:uses_fp8"]')
    run = project.update()
    assert run.paths("legacy") == {"model.fp8"}
    assert run.result("rule.uses_fp8")["status"] == "passed"


def test_state_that_only_a_builders_hook_holds_is_restored(project):
    project.write(
        "recipes.py",
        """
        def builders():
            base = {"fp8": False}
            return {"a": lambda: base.update(fp8=True) or base, "b": lambda: base}
        """,
    )
    project.settings('pythonpath = ["."]\n[recipes.perf]\nbuilders = "recipes:builders"').update()
    assert recorded(project, "b") == {"fp8": False}


LAZY_IMPORTS = """
import os
import tables

def state():
    return {"attn": os.environ.get("ATTN"), "tp": tables.BASE["tp"]}

def a_config():
    import lazy
    return state()

def b_config():
    return state()

def c_config():
    import lazy
    return state()
"""


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ("import os; os.environ['ATTN'] = 'fused'", {"attn": "fused", "tp": 1}),
        ("import tables; tables.BASE['tp'] = 8", {"attn": None, "tp": 8}),
    ],
)
def test_a_lazy_import_affects_exactly_the_builders_that_make_it(project, effect, expected):
    project.write("recipes.py", LAZY_IMPORTS)
    project.write("tables.py", "BASE = {'tp': 1}")
    project.write("lazy.py", effect)
    project.settings(SETTINGS).update()
    assert recorded(project, "a_config") == expected
    assert recorded(project, "b_config") == {"attn": None, "tp": 1}
    assert recorded(project, "c_config") == expected


def test_a_lazy_module_stays_registered_and_its_own_state_is_restored(project):
    project.write("package/__init__.py", "REGISTRY = {}")
    project.write("package/llama.py", "import package\npackage.REGISTRY['llama'] = {'tp': 1}")
    project.write(
        "recipes.py",
        """
        import package
        def a_config():
            import package.llama
            package.REGISTRY["llama"]["tp"] = 8
            return package.REGISTRY["llama"]
        def b_config():
            import package.llama
            return {"module": package.llama.__name__, **package.REGISTRY["llama"]}
        """,
    )
    project.settings(SETTINGS).update()
    assert recorded(project, "b_config") == {"module": "package.llama", "tp": 1}


def test_a_flag_that_guards_a_registration_in_a_library_keeps_working(project):
    project.write(
        "recipes.py",
        """
        registered = False
        def register_once():
            global registered
            if not registered:
                open("registration", "x").close()
                registered = True
        def a_config():
            register_once()
            return {"tp": 1}
        def b_config():
            register_once()
            return {"tp": 2}
        """,
    )
    project.settings(SETTINGS).update().assert_exit(0)


def test_an_error_after_a_restore_names_the_builder_and_the_state(project):
    project.write(
        "recipes.py",
        """
        DONE = set()
        def a_config():
            if "once" not in DONE:
                open("registration", "x").close()
                DONE.add("once")
            return {"tp": 1}
        def b_config():
            return a_config()
        """,
    )
    project.settings(SETTINGS).update().assert_exit(1, "a_config changed recipes.DONE")


def test_what_a_pytest_hook_changes_between_checks_is_kept(project):
    project.write(
        "conftest.py",
        """
        SEEN = []
        def pytest_runtest_call(item):
            SEEN.append(item.name)
        def pytest_terminal_summary(terminalreporter):
            terminalreporter.write_line(f"the hook saw {len(SEEN)} checks")
        """,
    )
    project.recipes().update().assert_exit(0, "the hook saw 3 checks")


def test_too_much_state_to_watch_gets_a_note(project, monkeypatch):
    monkeypatch.setattr("pytest_perfparity.engine.isolation.search.MAX_VALUES", 10)
    project.recipes().update().assert_exit(0, "is not undone")


def test_builders_and_their_modules_see_no_arguments(project):
    project.write(
        "recipes.py",
        """
        import sys
        AT_IMPORT = sys.argv[1:]
        def a_config():
            return {"at_import": AT_IMPORT, "at_build": sys.argv[1:]}
        """,
    )
    project.settings(SETTINGS).update()
    assert recorded(project, "a_config") == {"at_import": [], "at_build": []}


WRITES_TO_THE_ENVIRONMENT = """
import os
from unittest import mock

def a_config():
    os.environ["NCCL_ALGO"] = "Ring"
    os.environ.setdefault("OMP_NUM_THREADS", "8")
    os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --fast"
    os.environ.pop("NCCL_DEBUG", None)
    with mock.patch.dict(os.environ, TEMPORARY="1"):
        pass
    return {"tp": 1}
"""


def test_writes_to_the_environment_are_recorded_whatever_the_shell_has(project):
    project.write("recipes.py", WRITES_TO_THE_ENVIRONMENT)
    project.settings(SETTINGS).update()
    assert recorded(project, "a_config")["__environ__"] == {
        "NCCL_ALGO": "Ring",
        "NCCL_DEBUG": None,
        "OMP_NUM_THREADS": "8",
        "XLA_FLAGS": " --fast",
    }

    shell = {"NCCL_ALGO": "Ring", "OMP_NUM_THREADS": "1", "XLA_FLAGS": "--x", "NCCL_DEBUG": "INFO"}
    project.edit("recipes.py", 'with mock.patch.dict(os.environ, TEMPORARY="1"):', "if True:")
    project.gate(**shell).assert_exit(0)

    project.edit("recipes.py", "Ring", "Tree")
    assert project.gate().paths("golden") == {"__environ__.NCCL_ALGO"}
