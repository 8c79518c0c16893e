"""Divides the cluster among training, generation, reward models and teachers.

The source is `setup` in nemo_rl/algorithms/{grpo,ppo,distillation}.py.
"""

from typing import NamedTuple

from pytest_perfparity.core.config_paths import format_path
from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.nemo_rl.sections import (
    algorithm_of,
    generates,
    mapping_at,
    size_at,
)
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.rules.findings import Finding

NODES = "cluster.num_nodes"
GPUS_PER_NODE = "cluster.gpus_per_node"
_GENERATION_NODES = "policy.generation.colocated.resources.num_nodes"
_GENERATION_GPUS = "policy.generation.colocated.resources.gpus_per_node"
_REWARD_NODES = "env.reward_model.resources.num_nodes"
_REWARD_GPUS = "env.reward_model.resources.gpus_per_node"
_TEACHERS = "on_policy_distillation.non_colocated_teachers"


class Shares(NamedTuple):
    """Numbers of GPUs. Colocated generation has the same GPUs as training."""

    training: int
    generation: int


class RefusedCluster(Unknown):
    """NeMo RL cannot divide the cluster as the config asks, so the training GPUs are unknown."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(f"the cluster cannot be divided: {path} {message}")
        self.finding = Finding(path, message)


def divide_cluster(config: Config) -> Shares:
    """Return the shares, or raise RefusedCluster or Unknown."""
    nodes = _cluster_size(config, NODES)
    per_node = _cluster_size(config, GPUS_PER_NODE)
    if not generates(config):
        return Shares(nodes * per_node, 0)

    free_per_node = per_node
    if _has_reward_model(config) and nodes == 1:
        free_per_node = _take(config, _REWARD_GPUS, per_node, "GPU")
    elif _has_reward_model(config):
        nodes = _take(config, _REWARD_NODES, nodes, "node")
    teacher_nodes = _teacher_nodes(config, per_node)
    if teacher_nodes >= nodes:
        teachers = pluralize(teacher_nodes, "node")
        raise RefusedCluster(NODES, f"leaves no node for training, as the teachers take {teachers}")
    nodes -= teacher_nodes

    if config.flag("policy.generation.colocated.enabled", default=True):
        return Shares(nodes * free_per_node, nodes * free_per_node)
    if nodes == 1:
        return _divide_one_node(config, free_per_node)
    return _divide_nodes(config, nodes, per_node)


def _divide_one_node(config: Config, gpus: int) -> Shares:
    generation_nodes = config.integer(_GENERATION_NODES, 1)
    if generation_nodes != 1:
        message = f"is {generation_nodes}, but training and generation have only one node to share"
        raise RefusedCluster(_GENERATION_NODES, message)
    training = _take(config, _GENERATION_GPUS, gpus, "GPU")
    return Shares(training, gpus - training)


def _divide_nodes(config: Config, nodes: int, per_node: int) -> Shares:
    generation_per_node = _cluster_size(config, _GENERATION_GPUS)
    if _has_single_controller(config):
        training_nodes = _take(config, _GENERATION_NODES, nodes, "node", default=1)
    elif generation_per_node != per_node:
        message = f"is {generation_per_node}, but on several nodes it must be all {per_node}"
        raise RefusedCluster(_GENERATION_GPUS, message)
    else:
        training_nodes = _take(config, _GENERATION_NODES, nodes, "node")
    return Shares(training_nodes * per_node, (nodes - training_nodes) * generation_per_node)


def _take(config: Config, path: str, available: int, unit: str, default: int | None = None) -> int:
    """Return what is left for training once the share at `path` is taken."""
    taken = _cluster_size(config, path, default)
    if taken >= available:
        message = f"is {taken}, which leaves none of {pluralize(available, unit)} for training"
        raise RefusedCluster(path, message)
    return available - taken


def _cluster_size(config: Config, path: str, default: int | None = None) -> int:
    size = config.integer(path, default)
    if size is None and config.has(path):
        raise RefusedCluster(path, "is null, and must be at least 1")
    if size is not None and size < 1:
        raise RefusedCluster(path, f"is {size}, and must be at least 1")
    return size_at(config, path, default)


def _has_single_controller(config: Config) -> bool:
    """That launcher has no reward model and no teachers."""
    return config.has("async_rl")


def _has_reward_model(config: Config) -> bool:
    if algorithm_of(config) == "distillation" or _has_single_controller(config):
        return False
    for split in ("train", "validation", "default"):
        datasets = config.get(f"data.{split}")
        for dataset in datasets if isinstance(datasets, list) else [datasets]:
            if isinstance(dataset, dict) and dataset.get("env_name") == "reward_model":
                return True
    return False


def _has_teachers_on_own_nodes(config: Config) -> bool:
    if algorithm_of(config) != "grpo" or _has_single_controller(config):
        return False
    return config.flag("on_policy_distillation.enabled") and config.flag(f"{_TEACHERS}.enabled")


def _teacher_nodes(config: Config, per_node: int) -> int:
    if not _has_teachers_on_own_nodes(config):
        return 0
    distillation = config.section("on_policy_distillation")
    shares_checkpoints = distillation.flag("deduplicate_shared_teacher_checkpoints", default=True)
    placed = []
    nodes = 0
    for alias, model in mapping_at(distillation, "teacher_model_by_agent_name").items():
        if shares_checkpoints and model in placed:
            continue
        placed.append(model)
        nodes += size_at(config, _teacher_path(config, alias, "num_nodes"), default=1)
        gpus_path = _teacher_path(config, alias, "gpus_per_node")
        gpus = size_at(config, gpus_path, default=8)
        if gpus > per_node:
            raise RefusedCluster(gpus_path, f"is {gpus}, but a node has only {per_node} GPUs")
    return nodes


def _teacher_path(config: Config, alias: object, key: str) -> str:
    own_path = f"{_TEACHERS}.{format_path(('teacher_overrides', str(alias), key))}"
    if config.has(own_path):
        return own_path
    return f"{_TEACHERS}.default_teacher_cfg.{key}"
