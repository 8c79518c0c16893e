"""State that is not in a plain container of the user's modules is isolated too."""

import textwrap

import yaml

SETTINGS = 'pythonpath = [".", "site-packages"]\n[recipes.perf]\nmodules = ["recipes"]'

LIBRARY = """
DEFAULTS = {"fp8": False}
FP8 = False
_names = set()

class Config:
    fp8 = False

def register(name):
    if name in _names:
        raise ValueError(f"{name} is registered already")
    _names.add(name)
"""


def record(project, recipes):
    """Update the goldens of these recipes, and return each case's."""
    project.write("site-packages/library.py", LIBRARY)
    project.write("recipes.py", textwrap.dedent(recipes))
    project.settings(SETTINGS).update().assert_exit(0)
    return [yaml.safe_load(text) for _, text in sorted(project.goldens().items())]


def test_each_kind_of_hidden_state_is_restored(project):
    before, changed, after = record(
        project,
        """
        import array, contextvars, enum, functools, math, os, sys, threading, types
        import library

        NUMBERS = array.array("i", [1])
        FROZEN = types.MappingProxyType({"model": {"fp8": False}})
        CONTEXT = contextvars.ContextVar("fp8", default=False)
        LOCAL = threading.local()
        BACKENDS = {}
        OBJECT = library.Config()

        class Preset(enum.Enum):
            FAST = {"fp8": False}

        @functools.cache
        def precision():
            return os.environ.get("PRECISION", "bf16")

        def a_config():
            return {
                "array": list(NUMBERS), "frozen": FROZEN["model"], "context": CONTEXT.get(),
                "local": hasattr(LOCAL, "fp8"), "backends": list(BACKENDS),
                "enum": Preset.FAST.value, "cached": precision(), "path": "extra" in sys.path,
                "library_dict": library.DEFAULTS, "library_global": library.FP8,
                "library_class": library.Config.fp8, "library_object": vars(OBJECT),
            }

        def b_config():
            NUMBERS[0] = 2
            CONTEXT.set(True)
            BACKENDS["fast"] = math
            os.environ["PRECISION"] = "fp8"
            sys.path.append("extra")
            FROZEN["model"]["fp8"] = LOCAL.fp8 = Preset.FAST.value["fp8"] = True
            library.DEFAULTS["fp8"] = library.FP8 = library.Config.fp8 = OBJECT.fp8 = True
            return a_config()

        def c_config():
            return a_config()
        """,
    )
    assert [key for key in before if before[key] == changed[key]] == []
    assert after == before


def test_a_lazy_module_does_not_keep_what_it_saw_of_one_builder(project):
    project.write("lazy.py", "import os\nFP8 = 'FP8' in os.environ")
    project.write("llama/model.py", "NAME = 'llama'")
    project.write("qwen/model.py", "NAME = 'qwen'")
    first, second = record(
        project,
        """
        import os, sys
        def build(folder):
            import lazy
            sys.path.insert(0, os.path.abspath(folder))
            import model
            return {"fp8": lazy.FP8, "name": model.NAME}
        def a_config():
            os.environ["FP8"] = "1"
            return build("llama")
        def b_config():
            return build("qwen")
        """,
    )
    assert first["fp8"]
    assert second == {"fp8": False, "name": "qwen"}


def test_work_that_is_meant_to_run_once_keeps_working(project):
    project.write("lazy.py", "import os, library\nos.environ['ATTN'] = 'x'\nlibrary.register('a')")
    recorded = record(
        project,
        """
        import functools, os
        MODELS = {}
        @functools.cache
        def register_models():
            MODELS["llama"] = 8
        def a_config():
            import lazy
            register_models()
            return {"attn": os.environ["ATTN"], "tp": MODELS["llama"]}
        def b_config():
            return a_config()
        """,
    )
    assert recorded == [{"attn": "x", "tp": 8}] * 2


def test_a_plain_write_is_recorded_whole_whatever_the_shell_has(project):
    record(
        project,
        """
        import os
        def a_config():
            os.environ["DEVICES"] = "0,1"
            os.environ["ALGO"] = "Tree"
            os.environ["ALGO"] = "Ring"
            return {"tp": 1}
        """,
    )
    project.gate(DEVICES="0", ALGO="Ring").assert_exit(0)
