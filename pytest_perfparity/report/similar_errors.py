"""Groups the errors of a suite that differ only in a name, because they have one cause."""

from collections import defaultdict
from typing import NamedTuple

from pytest_perfparity.core.case_names import Fields
from pytest_perfparity.core.file_cases import last_part
from pytest_perfparity.core.results import Result
from pytest_perfparity.core.similar_messages import group_similar
from pytest_perfparity.report.model import Report


class ErrorVariant(NamedTuple):
    """The results that have one message."""

    results: list[Result]
    #: The names in which it differs from the first message of its group.
    names: list[str]


def group_similar_errors(report: Report, errors: list[list[Result]]) -> list[list[ErrorVariant]]:
    """Each item of `errors` holds the results of one suite with one message, in showing order."""
    fields: dict[tuple[str, str], Fields] = {}
    for suite in report.suites:
        for case in suite.cases:
            fields[suite.name, case.name] = case.fields

    by_suite: dict[str, dict[str, list[Result]]] = defaultdict(dict)
    for results in errors:
        by_suite[results[0].suite][results[0].message] = results

    groups = []
    for by_message in by_suite.values():
        names = {text: _shared_names(results, fields) for text, results in by_message.items()}
        for similar in group_similar(names):
            variants = []
            for message in similar.messages:
                variants.append(ErrorVariant(by_message[message], similar.differing_names(message)))
            groups.append(variants)
    return sorted(groups, key=_result_count, reverse=True)


def _shared_names(results: list[Result], fields: dict[tuple[str, str], Fields]) -> set[str]:
    """Return the words that name every one of these cases: its own name, or a field of it."""
    names_of_each = []
    for result in results:
        own_name = last_part(result.case)
        names = {own_name, own_name.removesuffix("_config")}
        for value in fields.get((result.suite, result.case), {}).values():
            if isinstance(value, str):
                names.add(value)
        names_of_each.append(names)
    return set.intersection(*names_of_each)


def _result_count(variants: list[ErrorVariant]) -> int:
    return sum(len(variant.results) for variant in variants)
