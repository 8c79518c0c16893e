"""The reports of CI shards as one run."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_perfparity.core.plans import SuitePlan
from pytest_perfparity.core.results import CheckId, Problem, Result
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.report.audit import audit
from pytest_perfparity.report.model import Report


def merge(shards: Sequence[Report]) -> Report:
    results: dict[CheckId, Result] = {}
    suites: dict[str, SuitePlan] = {}
    problems = [problem for shard in shards for problem in shard.problems]
    for shard in shards:
        for result in shard.results:
            if result.id not in results or _gravity(result) > _gravity(results[result.id]):
                results[result.id] = result
        for suite in shard.suites:
            if set(suites.setdefault(suite.name, suite).check_ids()) != set(suite.check_ids()):
                message = f"{suite.name}: the shards found different checks; run all with one checkout and the same flags"
                problems.append(Problem("shards", message))
    for what, values in (
        ("commits", {(shard.commit or "unknown")[:10] for shard in shards}),
        ("legacy revisions", {shard.legacy_ref for shard in shards if shard.legacy_ref}),
    ):
        if len(values) > 1:
            problems.append(
                Problem(
                    "shards", f"the shards come from different {what}: {comma_list(sorted(values))}"
                )
            )

    merged = replace(
        shards[0],
        suites=list(suites.values()),
        results=list(results.values()),
        problems=list(dict.fromkeys(problems)),
        removed=sorted({name for shard in shards for name in shard.removed}),
        notes=list(dict.fromkeys(note for shard in shards for note in shard.notes)),
        legacy_ref=next((shard.legacy_ref for shard in shards if shard.legacy_ref), None),
        base=next((shard.base for shard in shards if shard.base), None),
        golden_changes=list(
            {(c.suite, c.case): c for shard in shards for c in shard.golden_changes}.values()
        ),
    )
    merged.sort()
    merged.problems += audit(merged)
    return merged


def _gravity(result: Result) -> tuple[bool, bool]:
    """Of two results for one check, a failure is kept, and a judgement before a skip."""
    return result.status.fails, result.status != "skipped"
