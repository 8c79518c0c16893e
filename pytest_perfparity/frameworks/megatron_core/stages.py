"""How Megatron Core gives layers to pipeline stages, and the splits that it refuses.

A config chooses one of four ways: an even split, a smaller first or last rank, a layout that lists
each stage, or the `|` marks of a hybrid's pattern.
"""

from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.megatron_core.hybrid_pattern import HybridPattern, read_pattern
from pytest_perfparity.frameworks.megatron_core.pipeline_layout import (
    DECODER,
    EMBEDDING,
    LAYOUT_KEY,
    LOSS,
    MTP,
    MalformedLayout,
    read_layout,
)
from pytest_perfparity.frameworks.megatron_core.sizes import limited
from pytest_perfparity.training.job import Job

VPP_KEY = "virtual_pipeline_model_parallel_size"
FIRST_KEY = "num_layers_in_first_pipeline_stage"
LAST_KEY = "num_layers_in_last_pipeline_stage"
EMBEDDING_KEY = "account_for_embedding_in_pipeline_split"
LOSS_KEY = "account_for_loss_in_pipeline_split"


class RefusedSplit(Exception):
    """Megatron Core cannot split the layers as the config asks."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(path, message)
        self.path = path
        self.message = message


def split_layers(model: Config, job: Job) -> list[int]:
    """Return the layers of each of the PP x VPP stages. Raise RefusedSplit, or Unknown."""
    pattern = read_pattern(model)
    listed_stages = _split_by_layout(model, job)
    if pattern is not None:
        return _split_hybrid(model, job, pattern)
    if listed_stages is not None:
        return listed_stages
    if _end_keys(model):
        return _split_with_uneven_ends(model, job)
    return _split_evenly(model, job)


def implied_vpp(model: Config, pp: int) -> tuple[int, str] | None:
    """Return the VPP that the listed or marked stages give, and the path that gives it."""
    pattern = read_pattern(model)
    try:
        stages = read_layout(model) or []
    except MalformedLayout:
        return None
    path = model.path_of(LAYOUT_KEY)
    if not stages and pattern is not None:
        stages = list(pattern.segments)
        path = pattern.path
    if pp > 0 and len(stages) > pp and len(stages) % pp == 0:
        return len(stages) // pp, path
    return None


def sets_vpp(model: Config, job: Job) -> bool:
    """Megatron Core runs its interleaved schedule for any VPP that is set, even for 1."""
    return job.size("vpp") > 1 or model.get(VPP_KEY) is not None


def _end_keys(model: Config) -> list[str]:
    return [key for key in (FIRST_KEY, LAST_KEY) if model.integer(key) is not None]


def _extra_layer_keys(model: Config) -> list[str]:
    return [key for key in (EMBEDDING_KEY, LOSS_KEY) if model.flag(key)]


def _layer_count(job: Job) -> int:
    return limited(job.size("layers"), job.path_of("layers"))


def _refuse_beside(model: Config, keys: list[str], other: str) -> None:
    if keys:
        raise RefusedSplit(model.path_of(keys[0]), f"cannot be combined with {other}")


def _split_evenly(model: Config, job: Job) -> list[int]:
    """The embedding and the loss can each take the place of one layer."""
    pp = job.size("pp")
    vpp = job.size("vpp")
    extra_keys = _extra_layer_keys(model)
    slots = _layer_count(job) + len(extra_keys)
    if slots % pp != 0:
        message = f"{slots} layers are not divisible by PP = {pp}, and no uneven layout is set"
        raise RefusedSplit(job.path_of("pp"), message)
    if slots % (pp * vpp) != 0:
        message = f"{slots} layers are not divisible by PP x VPP = {pp} x {vpp}"
        raise RefusedSplit(job.path_of("vpp"), message)

    stages = [slots // (pp * vpp)] * (pp * vpp)
    if EMBEDDING_KEY in extra_keys:
        stages[0] -= 1
    if LOSS_KEY in extra_keys:
        stages[-1] -= 1
    return stages


def _split_with_uneven_ends(model: Config, job: Job) -> list[int]:
    """The first and the last rank get their own number of layers, and the others share the rest."""
    end_keys = _end_keys(model)
    path = model.path_of(end_keys[0])
    _refuse_beside(model, _extra_layer_keys(model), path)
    pp = job.size("pp")
    vpp = job.size("vpp")

    ends: dict[str, int] = {key: model.integer(key) for key in end_keys}
    for key, layers in ends.items():
        if layers < 1:
            raise RefusedSplit(model.path_of(key), f"is {layers}, and must be at least 1")
        if layers % vpp != 0:
            raise RefusedSplit(model.path_of(key), f"{layers} is not divisible by VPP = {vpp}")
    if len(ends) > pp:
        raise RefusedSplit(path, "a first and a last stage need PP above 1")

    middle_ranks = pp - len(ends)
    layers_by_rank = [_layers_of_middle_rank(job, sum(ends.values()), middle_ranks, path)] * pp
    if FIRST_KEY in ends:
        layers_by_rank[0] = ends[FIRST_KEY]
    if LAST_KEY in ends:
        layers_by_rank[-1] = ends[LAST_KEY]
    return [layers // vpp for layers in layers_by_rank] * vpp


def _layers_of_middle_rank(job: Job, end_layers: int, ranks: int, path: str) -> int:
    vpp = job.size("vpp")
    layers = _layer_count(job) - end_layers
    if layers < 0 or (layers > 0 and ranks == 0):
        message = f"the uneven stages hold {end_layers} layers, but the model has {job.layers}"
        raise RefusedSplit(path, message)
    if ranks == 0:
        return 0
    if layers == 0:
        raise RefusedSplit(path, f"leaves no layer for {pluralize(ranks, 'other pipeline rank')}")
    if layers % ranks != 0:
        message = f"leaves {layers} layers, which {ranks} other pipeline ranks cannot share evenly"
        raise RefusedSplit(path, message)
    if (layers // ranks) % vpp != 0:
        message = f"{layers // ranks} layers on each middle rank are not divisible by VPP = {vpp}"
        raise RefusedSplit(job.path_of("vpp"), message)
    return layers // ranks


def _split_by_layout(model: Config, job: Job) -> list[int] | None:
    path = model.path_of(LAYOUT_KEY)
    try:
        stages = read_layout(model)
    except MalformedLayout as reason:
        raise RefusedSplit(path, str(reason)) from None
    if stages is None:
        return None
    _refuse_beside(model, _end_keys(model) + _extra_layer_keys(model), path)
    _check_stage_count(job, len(stages), path)

    symbols = "".join(stages)
    if not symbols.startswith(EMBEDDING) or symbols.count(EMBEDDING) > 1:
        raise RefusedSplit(path, "must have the embedding once, at its start")
    if not symbols.endswith(LOSS) or symbols.count(LOSS) > 1:
        raise RefusedSplit(path, "must have the loss once, at its end")
    _check_mtp_in_layout(job, stages, path)
    if symbols.count(DECODER) != job.need("layers"):
        listed = pluralize(symbols.count(DECODER), "layer")
        raise RefusedSplit(path, f"lists {listed}, but the model has {job.layers}")
    return [stage.count(DECODER) for stage in stages]


def _check_stage_count(job: Job, stages: int, path: str) -> None:
    pp = job.size("pp")
    vpp = job.size("vpp")
    if stages == 0 or stages % pp != 0:
        message = f"has {pluralize(stages, 'stage')}, which is not a multiple of PP = {pp}"
        raise RefusedSplit(path, message)
    if stages != pp * vpp:
        message = f"VPP = {vpp}, but the {stages} stages of {path} give VPP = {stages // pp}"
        raise RefusedSplit(job.path_of("vpp"), message)


def _check_mtp_in_layout(job: Job, stages: list[str], path: str) -> None:
    symbols = "".join(stages)
    if symbols.count(MTP) != job.need("mtp"):
        listed = pluralize(symbols.count(MTP), "MTP layer")
        raise RefusedSplit(path, f"lists {listed}, but the model has {job.mtp}")
    if DECODER in symbols.partition(MTP)[2]:
        raise RefusedSplit(path, "must have its MTP layers after all other layers")

    mtp_stages = [index for index, stage in enumerate(stages) if MTP in stage]
    if len(mtp_stages) > 1:
        raise RefusedSplit(path, "must have all its MTP layers in one stage")
    if mtp_stages and mtp_stages[0] < len(stages) - job.size("pp"):
        raise RefusedSplit(path, "must have its MTP layers in the last virtual stage of a rank")


def _split_hybrid(model: Config, job: Job, pattern: HybridPattern) -> list[int]:
    """A hybrid never gives a layer's place to the embedding or the loss."""
    pp = job.size("pp")
    if _extra_layer_keys(model):
        _split_evenly(model, job)  # The config is checked as if it did.

    if pattern.marks_stages:
        _refuse_beside(model, _end_keys(model), f"the | marks in {pattern.path}")
        _check_stage_count(job, len(pattern.segments), pattern.path)
        return [len(segment) for segment in pattern.segments]

    if pp > 1 and sets_vpp(model, job):
        message = f"VPP needs a | between the stages in {pattern.path}"
        raise RefusedSplit(job.path_of("vpp"), message)
    if _end_keys(model):
        return _split_with_uneven_ends(model, job)
    layers = _layer_count(job)
    if layers % pp != 0:
        message = f"{layers} layers are not divisible by PP = {pp}, and the pattern has no | marks"
        raise RefusedSplit(job.path_of("pp"), message)
    return [layers // pp] * pp
