"""Compares a name such as `grpo-qwen3-8b-4n8g-megatrontp2-fp8-rollouts` with its recipe."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pytest_perfparity.core.wording import pluralize
from pytest_perfparity.frameworks.config import Config
from pytest_perfparity.frameworks.framework import Recipe
from pytest_perfparity.frameworks.nemo_rl.cluster import GPUS_PER_NODE, NODES
from pytest_perfparity.frameworks.nemo_rl.sections import (
    Backend,
    Role,
    backend_of,
    generates,
    size_at,
)
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.precision import number_format_in
from pytest_perfparity.training.rules.findings import Findings
from pytest_perfparity.training.rules.names import Claim, Fact, check_claims, claims_in, facts_of

_GLUED_TO = ("megatron", "automodel", "dtensor", "fsdp", "value")
_PARALLEL_SIZES = ("tp", "pp", "vpp", "cp", "ep", "etp", "dp")
_VALUE_MODEL = re.compile(r"(?<![a-z])value")
# `megatron_generation` names the backend that generates.
_BACKEND = re.compile(r"(?<![a-z])(?:(?P<megatron>megatron)(?![-_]gen)|fsdp|dtensor|automodel)")
_BACKEND_NAMES = {Backend.MEGATRON: "the Megatron backend", Backend.DTENSOR: "the DTensor backend"}
#: The word after a precision can say what has it. Without one, any part of the job will do.
_PRECISION_KEYS = {
    "e2e": ("training precision", "generation precision"),
    "rollout": ("generation precision",),
    "kvcache": ("cache precision",),
}
_ANY_FORMAT = ("fp4", "fp8")


def check_name(recipe: Recipe, roles: Sequence[Role]) -> Findings:
    has_value_model = any(role.name == "value" for role in roles)
    claims = list(_claims(recipe.name.lower(), has_value_model))
    return check_claims(claims, _facts(recipe.config, roles))


def _claims(name: str, has_value_model: bool) -> Iterator[Claim]:
    """In `valuetp2sp-pp2cp2`, every parallel size after `value` is the value model's."""
    value_model = _VALUE_MODEL.search(name) if has_value_model else None
    for claim in claims_in(name, _GLUED_TO):
        if claim.cluster:
            nodes, per_node = claim.cluster
            yield replace(claim, key="nodes", value=nodes)
            yield replace(claim, key="gpus per node", value=per_node)
        elif claim.key == "precision":
            for key in _precision_keys(name[claim.position + len(claim.token) :]):
                yield replace(claim, key=key)
        elif claim.key in _PARALLEL_SIZES and value_model and claim.position > value_model.start():
            yield replace(claim, key=f"value {claim.key}")
        else:
            yield claim
    for match in _BACKEND.finditer(name):
        backend = Backend.MEGATRON if match["megatron"] else Backend.DTENSOR
        yield Claim("backend", backend, match[0], match.start())


def _precision_keys(rest_of_name: str) -> tuple[str, ...]:
    for word, keys in _PRECISION_KEYS.items():
        if rest_of_name.lstrip("-_").startswith(word):
            return keys
    return ("precision",)


def _facts(config: Config, roles: Sequence[Role]) -> dict[str, Fact]:
    policy = roles[0]
    facts = facts_of(policy.job)
    for role in roles:
        if role.name == "value":
            for key, fact in facts_of(role.job).items():
                facts[f"value {key}"] = replace(fact, text=f"{fact.text} in the value model")
    with suppress(Unknown):
        backend = backend_of(policy.section)
        path = policy.section.path_of(f"{backend.value}.enabled")
        facts["backend"] = Fact((backend,), path, _BACKEND_NAMES[backend])
    _add_cluster(config, facts)
    try:
        _add_precisions(config, facts)
    except Unknown:
        facts.pop("precision", None)
    return facts


def _add_cluster(config: Config, facts: dict[str, Fact]) -> None:
    """A name counts the whole allocation, of which the nodes of NeMo Gym are outside `cluster`."""
    with suppress(Unknown):
        per_node = size_at(config, GPUS_PER_NODE)
        text = f"{pluralize(per_node, 'GPU')} on a node"
        facts["gpus per node"] = Fact((per_node,), GPUS_PER_NODE, text)
    with suppress(Unknown):
        gym_nodes = config.integer("env.nemo_gym.num_gpu_nodes", 0)
        nodes = size_at(config, NODES) + gym_nodes
        text = pluralize(nodes, "node")
        if gym_nodes:
            text += f", {gym_nodes} of them for NeMo Gym"
        facts["nodes"] = Fact((nodes,), NODES, text)
        gpus = nodes * size_at(config, GPUS_PER_NODE)
        training_gpus = facts["gpus"].values if "gpus" in facts else ()
        facts["gpus"] = Fact((gpus, *training_gpus), NODES, pluralize(gpus, "GPU"))


def _add_precisions(config: Config, facts: dict[str, Fact]) -> None:
    if "precision" not in facts:
        return
    training = facts["precision"]
    formats = (*training.values, number_format_in(config.text("policy.precision", "")))
    formats += _quantized_formats(config, "policy.quant_cfg")
    facts["training precision"] = Fact(formats, training.path, f"{training.text} training")
    facts["precision"] = replace(training, values=formats)
    if not generates(config):
        return

    engine = _engine_section(config)
    precision = engine.text("precision")
    if precision is None:
        del facts["precision"]  # The name may mean a precision that this engine spells otherwise.
        return
    shown = number_format_in(precision) or precision
    generated = (shown, *_quantized_formats(config, "policy.generation.quant_cfg"))
    text = f"{shown} generation"
    facts["generation precision"] = Fact(generated, engine.path_of("precision"), text)
    cache = engine.text("kv_cache_dtype", "auto")
    cached = (number_format_in(cache),)
    text = f"kv_cache_dtype = {cache}"
    facts["cache precision"] = Fact(cached, engine.path_of("kv_cache_dtype"), text)
    text = f"{training.text} training and {shown} generation"
    facts["precision"] = Fact((*formats, *generated, *cached), training.path, text)


def _engine_section(config: Config) -> Config:
    """Megatron generates with the policy's own weights, and Dynamo through vLLM."""
    backend = config.text("policy.generation.backend")
    if backend == "megatron":
        return config.section("policy")
    if backend in ("sglang", "trtllm"):
        return config.section(f"policy.generation.{backend}_cfg")
    return config.section("policy.generation.vllm_cfg")


def _quantized_formats(config: Config, path: str) -> tuple[str, ...]:
    """A quantization recipe is a file or a constant, and only its name is known here."""
    recipe = config.get(path)
    if not recipe:
        return ()
    named = number_format_in(str(recipe))
    return (named,) if named else _ANY_FORMAT
