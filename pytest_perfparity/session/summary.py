"""The terminal report, in the place of pytest's traceback and summary line for each failed check."""

from collections.abc import Generator
from typing import Any

import pytest

from pytest_perfparity.report.github.actions import publish
from pytest_perfparity.session.controller import ControllerPlugin


class Summary:
    def __init__(self, tally: ControllerPlugin, node_id: str) -> None:
        self._tally = tally
        self._node_id = node_id

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: Any, config: pytest.Config
    ) -> Generator[None, None, None]:
        report, stats = self._tally.report, terminalreporter.stats
        if report is None or (config.option.collectonly and not report.problems):
            return (yield)
        everything = {key: stats[key] for key in ("failed", "error") if key in stats}
        for key, reports in everything.items():
            stats[key] = [
                failure for failure in reports if failure.nodeid.partition("::")[0] != self._node_id
            ]
        try:
            yield
        finally:
            stats.update(everything)

        from pytest_perfparity.report.terminal import render_terminal

        writer = config.get_terminal_writer()
        terminalreporter.write_sep("=", "perfparity", bold=True)
        text = render_terminal(
            report, writer.fullwidth, writer.hasmarkup, config.get_verbosity() >= 2
        )
        # Line by line: where the output is not UTF-8, pytest escapes all of a write, its newlines too.
        for line in text.splitlines() + ([] if config.option.collectonly else publish(report)):
            writer.line(line)
        if problems := [problem for problem in report.problems if problem.kind != "collection"]:
            # Else pytest's last line would be a green "3 passed" above exit code 1.
            stats["problem" if len(problems) == 1 else "problems"] = problems
            terminalreporter._set_main_color()
        return None
