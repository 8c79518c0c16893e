"""Options that torchtitan refuses together.

It checks many of them when a config is created, which makes the builder fail, and again when the
job starts. These findings cover what a recipe changes in between.
"""

from collections.abc import Callable
from functools import partial

from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.torchtitan import sections
from pytest_perfparity.training.job import Job, Unknown
from pytest_perfparity.training.rules.findings import Finding, Findings, where_known

_NO_GRAPHS = "training.disable_cuda_graphs"
_TYPECHECKING = "debug.spmd_typechecking"
_GRAPH_PER_GROUP = "training.cuda_graph_per_microbatch_group"
_LAZY_GROUPS = "training.preprocess_microbatch_groups_lazily"
_EXPERT_PARALLEL_DISPATCHERS = ("DeepEPTokenDispatcher", "HybridEPTokenDispatcher")
_PLAIN_ATTENTIONS = (
    "FlexInnerAttention",
    "SlidingWindowFlexInnerAttention",
    "VarlenInnerAttention",
)
_CONTEXT_PARALLEL_PREFIXES = ("AllGatherKV", "Ulysses")


def check_options(config: Config, job: Job) -> Findings:
    if not config.has("training"):
        raise Unknown("only the options of a trainer's config are known")
    checks: tuple[Callable[[Config, Job], Findings], ...] = (
        _check_context_length,
        _check_pipeline,
        _check_context_parallelism,
        _check_dispatchers,
        _check_cuda_graphs,
        _check_debugging,
    )
    yield from where_known(job, [partial(check, config) for check in checks])


def _check_context_length(config: Config, job: Job) -> Findings:
    key = "training.max_context_length"
    length = config.integer(key)
    of_the_model = config.integer("model.max_context_length")
    if None not in (length, of_the_model) and length != of_the_model:
        yield Finding(key, f"is {length}, and must equal model.max_context_length = {of_the_model}")


def _check_pipeline(config: Config, job: Job) -> Findings:
    if job.size("pp") == 1:
        return
    model = sections.model_of(config)
    excluded = {
        model.path_of("enable_weight_tying"): model.flag("enable_weight_tying"),
        model.path_of("mtp_layers"): job.mtp > 0,
        _TYPECHECKING: config.flag(_TYPECHECKING) and _uses_spmd_types(config),
    }
    for path, is_on in excluded.items():
        if is_on:
            yield Finding(path, "does not work with pipeline parallelism")
    if sections.has_model_spec(config) and config.get(_NO_GRAPHS) is False:
        yield Finding(_NO_GRAPHS, "must be on with pipeline parallelism")


def _uses_spmd_types(config: Config) -> bool:
    return bool(config.get("parallelism.spmd_backend", "spmd_types") == "spmd_types")


def _check_context_parallelism(config: Config, job: Job) -> Findings:
    cp = job.size("cp")
    kinds = sections.kinds_in_decoder(sections.model_of(config))
    if sections.has_model_spec(config):
        if cp > 1 and not kinds.isdisjoint({"ScaledDotProductAttention", "VarlenAttention"}):
            yield Finding(job.path_of("cp"), "needs FlexAttention")
        return

    if cp > 1 and not kinds.isdisjoint(_PLAIN_ATTENTIONS):
        yield Finding(job.path_of("cp"), "needs its own attention; apply ContextParallelTransform")
    if cp == 1 and any(kind.startswith(_CONTEXT_PARALLEL_PREFIXES) for kind in kinds):
        yield Finding(job.path_of("cp"), "is 1, but the model's attention is context parallel")
    balancer = "parallelism.context_parallel_load_balancer"
    if sections.is_present(config, balancer) and any(kind.startswith("Ulysses") for kind in kinds):
        yield Finding(balancer, "must be None with Ulysses")


def _check_dispatchers(config: Config, job: Job) -> Findings:
    """Every layer has the same dispatcher, so the first one that is at fault stands for all."""
    ep = job.size("ep")
    model = sections.model_of(config)
    for path, kind in sections.modules_of(model):
        if not kind.endswith("TokenDispatcher"):
            continue
        if ep == 1 and kind in _EXPERT_PARALLEL_DISPATCHERS:
            yield Finding(job.path_of("ep"), f"is 1, and {kind} needs expert parallelism")
            return
        has_capacity = model.section(path).get("non_blocking_capacity_factor") is not None
        waits_for_the_cpu = not has_capacity and kind != "MinimalAsyncEPTokenDispatcher"
        if ep > 1 and waits_for_the_cpu and config.get(_NO_GRAPHS) is False:
            yield Finding(_NO_GRAPHS, f"must be on, because {kind} waits for the CPU")
            return


def _check_cuda_graphs(config: Config, job: Job) -> Findings:
    if config.get(_NO_GRAPHS) is True:
        for key in ("optim.enable_cuda_graph", _GRAPH_PER_GROUP):
            if config.flag(key):
                yield Finding(key, f"needs CUDA graphs, but {_NO_GRAPHS} is on")
    elif config.get(_NO_GRAPHS) is False:
        if config.flag(_LAZY_GROUPS):
            yield Finding(_LAZY_GROUPS, f"needs {_NO_GRAPHS}")
        documents = "dataloader.max_num_documents"
        if config.raw(documents) is None:
            kinds = {kind for _, kind in sections.modules_of(sections.model_of(config))}
            if any(kind.endswith("VarlenInnerAttention") for kind in kinds):
                yield Finding(documents, "must be set for CUDA graphs with varlen attention")

    if config.flag(_GRAPH_PER_GROUP) and config.flag("parallelism.fsdp_defer_gradient_reduction"):
        yield Finding(_GRAPH_PER_GROUP, "excludes parallelism.fsdp_defer_gradient_reduction")


def _check_debugging(config: Config, job: Job) -> Findings:
    if config.flag("debug.batch_invariant"):
        yield Finding("debug.batch_invariant", "is only for reinforcement learning")
    if config.flag(_TYPECHECKING) and config.get("model.local_compile_regions"):
        yield Finding(_TYPECHECKING, "needs model.local_compile_regions to be empty")
    if sections.is_present(config, "sdc_replayer"):
        if config.get("debug.deterministic") is False:
            yield Finding("sdc_replayer", "needs debug.deterministic")
        for key in ("debug.deterministic_warn_only", _GRAPH_PER_GROUP, _LAZY_GROUPS):
            if config.flag(key):
                yield Finding("sdc_replayer", f"excludes {key}")
