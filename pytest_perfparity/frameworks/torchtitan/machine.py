"""Lets torchtitan's recipes import and build on a CPU, with the same values on every machine."""

import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

from pytest_perfparity.snapshot.stubs import Stub, stub_modules

#: That of a B200, which passes torchtitan's checks for FP8, MXFP8, NVFP4 and flash attention.
DEVICE_CAPABILITY = (10, 0)

#: A recipe imports these, but only a running job uses them.
STUBBED = (
    # Kernels and communication.
    "attn_gym",
    "batch_invariant_ops",
    "deep_ep",
    "dist_moe",
    "fla",
    "helion",
    "spmd_types",
    "torch_remat",
    "torchao",
    "torchcomms",
    "torchft",
    "triton",
    # Data, checkpoints, logging and the command line.
    "av",
    "datasets",
    "grain",
    "pyarrow",
    "renderers",
    "requests",
    "torch_checkpointing",
    "torchvision",
    "tyro",
    "wandb",
    # Reinforcement learning.
    "aiohttp",
    "cloudpickle",
    "math_verify",
    "monarch",
    "opentelemetry",
    "torchstore",
    "vllm",
)

#: torchtitan follows PyTorch's nightly builds. It imports these names, which PyTorch 2.13 lacks,
#: and puts none of them in a config.
_NEWER_TORCH = {
    "torch.distributed.pipelining": ("analyze_pipeline_activation_liveness", "PipelineStageInfo"),
    "torch.distributed.pipelining.schedules": ("WAIT_REDUCE_GRAD",),
    "torch.utils.checkpoint": ("_is_cacheable_effect",),
    "torch._functorch.partitioners": ("_free_symbols_without_replacements",),
    "torch._library.opaque_object": ("CustomClassBase",),
}

#: torchtitan derives its own quantized layers from these.
_TORCHAO_LAYERS = {
    "torchao.float8.float8_linear": "Float8Linear",
    "torchao.prototype.moe_training.mxfp8_linear": "MXFP8Linear",
    "torchao.prototype.moe_training.nvfp4_training.nvfp4_training": "NVFP4Linear",
}


@contextmanager
def without_a_gpu() -> Iterator[None]:
    with ExitStack() as patches:
        # Without PyTorch, importing a recipe fails with a message that says so.
        if importlib.util.find_spec("torch"):
            # PyTorch is imported first, so that it sets itself up for the real machine.
            _add_missing_names(patches)
            _fix_the_device(patches)
        stub_modules(*STUBBED)
        _complete_the_stubs()
        yield


def _add_missing_names(patches: ExitStack) -> None:
    for module_name, names in _NEWER_TORCH.items():
        with suppress(ImportError):
            module = importlib.import_module(module_name)
            for name in names:
                if not hasattr(module, name):
                    patches.enter_context(mock.patch.object(module, name, Stub, create=True))


def _complete_the_stubs() -> None:
    # A stub as the first base would keep torchtitan's own base from registering the subclass.
    for module_name, name in _TORCHAO_LAYERS.items():
        layer = type(name, (), {"__module__": module_name})
        setattr(importlib.import_module(module_name), name, layer)

    # The MXFP8 recipes rely on this default, and check it.
    dist_moe = importlib.import_module("dist_moe")
    dist_moe.BlockScaledConfig.format = dist_moe.BlockScaledFormat.MXFP8_E4M3


def _fix_the_device(patches: ExitStack) -> None:
    answers = {
        "torch.cuda.is_available": lambda: True,
        "torch.cuda.get_device_capability": lambda *_, **__: DEVICE_CAPABILITY,
        "torch.version.hip": None,
    }
    for target, answer in answers.items():
        patches.enter_context(mock.patch(target, answer))
