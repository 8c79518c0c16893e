"""Compares a recipe with its name, where `fsdp4` and `hsdp2x4` are data-parallel degrees."""

import re
from contextlib import suppress
from dataclasses import replace

from pytest_perfparity.frameworks.framework import Recipe
from pytest_perfparity.frameworks.torchtitan import sections
from pytest_perfparity.frameworks.torchtitan.job import DERIVE, REPLICATE, SHARD
from pytest_perfparity.frameworks.torchtitan.model import size_of
from pytest_perfparity.training.job import Unknown
from pytest_perfparity.training.precision import number_format_in
from pytest_perfparity.training.rules.findings import Findings
from pytest_perfparity.training.rules.names import Claim, Fact, check_claims, claims_in, facts_of

_DEGREE_TOKENS = (
    re.compile(r"fsdp(?P<shard>\d+)"),
    re.compile(r"ddp(?P<replicate>\d+)"),
    re.compile(r"hsdp(?P<replicate>\d+)x(?P<shard>\d+)"),
)


def check_name(recipe: Recipe) -> Findings:
    if sections.is_reinforcement_learning(recipe.config):
        raise Unknown("the name's tokens may describe the trainer or the generator")
    return check_claims(_claims(recipe.name.lower()), _facts(recipe))


def _claims(name: str) -> list[Claim]:
    claims = claims_in(name)
    for word in re.finditer(r"(?<!no_)(?<![a-z\d])[a-z\d]+", name):
        if word[0] == "float8":
            claims.append(Claim("precision", "fp8", word[0], word.start()))
        for pattern in _DEGREE_TOKENS:
            token = pattern.fullmatch(word[0])
            if token:
                for key, size in token.groupdict().items():
                    claims.append(Claim(key, int(size), word[0], word.start()))
    return claims


def _facts(recipe: Recipe) -> dict[str, Fact]:
    job = recipe.job
    facts = facts_of(job)
    if job.precision == "fp4" and "precision" in facts:
        # Such a model often keeps its attention in FP8, and is named after either.
        modules = sections.modules_of(sections.model_of(recipe.config))
        if any(number_format_in(kind) == "fp8" for _, kind in modules):
            facts["precision"] = replace(facts["precision"], values=("fp4", "fp8"))

    parallelism = sections.parallelism_of(recipe.config)
    with suppress(Unknown):
        replicate = size_of(parallelism, REPLICATE)
        text = f"a replicate degree of {replicate}"
        facts["replicate"] = Fact((replicate,), parallelism.path_of(REPLICATE), text)
        shard = parallelism.integer(SHARD, DERIVE)
        if shard == DERIVE:
            shard = job.data_parallel_size() // replicate
        facts["shard"] = Fact((shard,), parallelism.path_of(SHARD), f"a shard degree of {shard}")
    return facts
