"""Compares an entry with its name, which by custom is MODEL-PRECISION-DEVICE-ENGINE."""

import re

from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.frameworks.framework import Recipe
from pytest_perfparity.frameworks.inferencex.rows import servers_of, size_of
from pytest_perfparity.training.rules.findings import Findings
from pytest_perfparity.training.rules.names import Claim, Fact, check_claims, claims_in, facts_of

_DEVICE = re.compile(r"(?<![a-z\d.])(g?[abh]\d00|h20|mi\d{3}[xa]|rtx\d+[a-z]*|l40s?)(?![a-z\d])")
_MODEL_BEFORE_PRECISION = re.compile(r"(.+?)-(?:(?:mx|nv)?fp\d+|bf16|int\d)(?:-|$)")
_INTEGER_PRECISION = re.compile(r"(?<![a-z\d])int[48](?![a-z\d])")


def device_in(runner: str) -> str | None:
    """Return the device that a runner's label names, as `cluster:gb300-nv` names gb300."""
    device = _DEVICE.search(runner.lower())
    return device[0] if device else None


def check_name(recipe: Recipe) -> Findings:
    return check_claims(_claims(recipe.name.lower()), _facts(recipe))


def _claims(name: str) -> list[Claim]:
    claims = claims_in(name)
    for key, pattern in (("gpu", _DEVICE), ("precision", _INTEGER_PRECISION)):
        for token in pattern.finditer(name):
            claims.append(Claim(key, token[0], token[0], token.start()))
    model = _MODEL_BEFORE_PRECISION.match(name)
    if model:
        claims.append(Claim("model", model[1], model[1], position=0))
    return claims


def _facts(recipe: Recipe) -> dict[str, Fact]:
    job = recipe.job
    facts = facts_of(job)
    if "gpu" in job.stated:
        facts["gpu"] = Fact((job.gpu,), job.path_of("gpu"), f"a runner with {job.gpu}")
    prefix = recipe.config.get("model-prefix")
    if isinstance(prefix, str):
        facts["model"] = Fact((prefix.lower(),), "model-prefix", prefix)

    # A token such as `tp8` is true if any server has that size.
    servers = list(servers_of(recipe.config))
    if servers:
        for key in ("tp", "pp", "ep"):
            sizes = sorted({size_of(server, key) for server in servers})
            text = f"{key.upper()} = {comma_list(sizes)}"
            facts[key] = Fact(tuple(sizes), servers[0].path_of(key), text)
    return facts
