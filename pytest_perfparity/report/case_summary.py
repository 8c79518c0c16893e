"""Describes a group of cases by the fields of their names, as in "every gpu=h100 recipe"."""

from collections.abc import Collection, Mapping
from itertools import combinations

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.wording import comma_list, pluralize

_MAX_FIELDS = 3
_MAX_VALUES_PER_FIELD = 4
_MAX_NAMES = 3
_MAX_EXCEPTIONS = 2

#: Selects the cases in which each of these fields has one of the given values.
_Filter = Mapping[str, Collection[object]]


def summarize_cases(cases: Collection[str], among: Mapping[str, Fields], noun: str) -> str:
    """Return the shortest true description of `cases`.

    `among` holds the fields of every case that the description could apply to.
    """
    selected = set(cases)
    if len(cases) == 1 or not selected.issubset(among):
        return comma_list(cases, _MAX_NAMES)
    if len(cases) == len(among):
        return f"every {noun} ({len(cases):,})"

    narrowing = _narrowing_fields(cases, among)
    for size in range(1, _MAX_FIELDS + 1):
        for fields in combinations(narrowing, size):
            candidate = {field: narrowing[field] for field in fields}
            if _count_matches(candidate, among) == len(cases):
                return f"every {_format_filter(candidate)} {noun} ({len(cases):,})"

    if len(cases) <= _MAX_NAMES:
        return comma_list(cases)
    if len(among) - len(cases) <= _MAX_EXCEPTIONS:
        exceptions = [case for case in among if case not in selected]
        return f"every {noun} but {comma_list(exceptions)}"

    example = next(iter(cases))
    return f"{len(cases):,} of {_smallest_group(narrowing, among, noun)}, such as {example}"


def _narrowing_fields(cases: Collection[str], among: Mapping[str, Fields]) -> _Filter:
    """Return the fields that set `cases` apart and their values, the fewest values first."""
    max_values = min(_MAX_VALUES_PER_FIELD, len(cases) // 2)
    first_case = next(iter(cases))
    narrowing = {}
    for field in among[first_case]:
        values = {among[case].get(field) for case in cases}
        if len(values) > max_values:
            continue
        all_values = {fields.get(field) for fields in among.values()}
        if values != all_values:
            narrowing[field] = values
    return dict(sorted(narrowing.items(), key=lambda item: len(item[1])))


def _smallest_group(narrowing: _Filter, among: Mapping[str, Fields], noun: str) -> str:
    """Describe the smallest group that one field selects, as in "10 gpu=h100 recipes"."""
    if not narrowing:
        return pluralize(len(among), noun)
    filters = [{field: values} for field, values in narrowing.items()]
    smallest = min(filters, key=lambda candidate: _count_matches(candidate, among))
    return pluralize(_count_matches(smallest, among), f"{_format_filter(smallest)} {noun}".strip())


def _count_matches(case_filter: _Filter, among: Mapping[str, Fields]) -> int:
    count = 0
    for fields in among.values():
        if all(fields.get(field) in values for field, values in case_filter.items()):
            count += 1
    return count


def _format_filter(case_filter: _Filter) -> str:
    terms = []
    for field, values in case_filter.items():
        alternatives = "|".join(sorted(map(_format_value, values)))
        terms.append(f"{field}={alternatives}")
    return " ".join(terms)


def _format_value(value: object) -> str:
    if value is None:
        return "(none)"
    return str(value)
