"""Who is hit, in the terms of the cases' own names: "every gpu=h100 recipe"."""

from collections.abc import Collection, Mapping
from itertools import combinations

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.wording import comma_list, pluralize

_MOST_FIELDS = 3
_MOST_VALUES = 4


def summarize_cases(cases: Collection[str], among: Mapping[str, Fields], noun: str) -> str:
    """The shortest true description of these cases, out of those that the check judged."""
    if len(cases) == 1 or not among.keys() >= set(cases):
        return comma_list(cases, 3)
    if len(cases) == len(among):
        return f"every {noun} ({len(cases):,})"
    values = {
        field: {among[case].get(field) for case in cases} for field in among[next(iter(cases))]
    }
    narrowing = [
        field
        for field, seen in values.items()
        if len(seen) <= min(_MOST_VALUES, len(cases) // 2)
        and seen != {fields.get(field) for fields in among.values()}
    ]
    narrowing.sort(key=lambda field: len(values[field]))

    def terms(fields: Collection[str]) -> str:
        return " ".join(
            f"{field}={'|'.join(sorted(map(_shown, values[field])))}" for field in fields
        )

    def members(fields: Collection[str]) -> int:
        return sum(
            all(of_case.get(field) in values[field] for field in fields)
            for of_case in among.values()
        )

    for size in range(1, _MOST_FIELDS + 1):
        for fields in combinations(narrowing, size):
            if members(fields) == len(cases):
                return f"every {terms(fields)} {noun} ({len(cases):,})"
    if len(cases) <= 3:
        return comma_list(cases)
    if len(among) - len(cases) <= 2:
        return f"every {noun} but {comma_list(case for case in among if case not in cases)}"
    shared = sorted(narrowing, key=lambda field: members([field]))[:1]
    group = pluralize(members(shared), f"{terms(shared)} {noun}".strip())
    return f"{len(cases):,} of {group}, such as {next(iter(cases))}"


def _shown(value: object) -> str:
    return "(none)" if value is None else str(value)
