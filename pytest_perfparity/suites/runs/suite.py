"""A runs suite: its files and baselines, their checks, and when a run becomes the baseline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.table import Table
from pytest_perfparity.core.files.text import decode
from pytest_perfparity.core.results import Difference, Fix, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import Suite, Verdict
from pytest_perfparity.engine.suite_settings import SuiteSettings
from pytest_perfparity.frameworks.log_formats import LOG_FORMATS
from pytest_perfparity.goldens.file_format import NewerFormat, golden_text, parse_golden
from pytest_perfparity.logs.read import read_log
from pytest_perfparity.logs.run import Run
from pytest_perfparity.suites.runs.accounting import check_accounting
from pytest_perfparity.suites.runs.baselines import reason_to_keep
from pytest_perfparity.suites.runs.comparisons import COMPARISONS, MetricChange
from pytest_perfparity.suites.runs.description import RunCase, RunDescription, read_description
from pytest_perfparity.suites.runs.health import find_health_faults
from pytest_perfparity.suites.runs.metrics import RunMetrics
from pytest_perfparity.suites.runs.settings import RunSettings

NO_BASELINE = "no baseline yet; record it with --update-golden"


@dataclass(frozen=True)
class _Job:
    """One case, read and compared."""

    name: str
    run: Run
    now: RunMetrics
    baseline: RunMetrics | None
    #: Why there is no baseline, if there is none.
    lack: str
    comparisons: dict[str, MetricChange]
    notes: list[str]
    ignored: frozenset[str]


class RunSuite(Suite[RunSettings]):
    golden_check = "health"

    def __init__(self, settings: RunSettings, project: Project) -> None:
        super().__init__(settings, project)
        self._files: dict[str, Path] = {}
        self._baselines: dict[str, bytes] = {}
        self._latest: _Job | None = None
        accept = PathGlobs(project.options.accept)
        self._accepted = [check for check in COMPARISONS if accept.covering((check,))]
        # --perfparity-accept=optimizer.lr is about recipes, and takes no run.
        self._is_updating = project.options.update and (
            not project.options.accept or bool(self._accepted)
        )

    def find_cases(self, earlier: Mapping[str, Suite[SuiteSettings]]) -> None:
        for path in self.project.files(self.settings.files):
            name, label = Path(path.name.removesuffix(".gz")).stem, self.project.relative(path)
            if not self.is_excluded(name):
                self._files[name] = path
                self.add_case(name, self.parse_name(name, label), label)
        for name in self.store.own_cases():
            if name not in self.cases and not self.is_excluded(name):
                self.add_case(
                    name, self.parse_name(name, self.store.label(name)), self.store.label(name)
                )
        # Read now, so that every check sees the baseline as it was before this run's update.
        self._baselines = {
            name: stored for name in self.cases if (stored := self.store.read(name)) is not None
        }

    def no_cases_hint(self) -> str:
        return f"no file matches {comma_list(self.settings.files)}, and there is no baseline"

    def configured_checks(self) -> list[str]:
        return ["accounting"] if self.settings.convention else []

    def checks_of(self, case: str) -> list[str]:
        return ["health", *COMPARISONS, *(["accounting"] if self.settings.describe else [])]

    def run(self, case: str, check: str) -> Verdict:
        if case not in self._files:
            if check != "health":
                return Verdict(Status.SKIPPED, "the job left no file")
            return Verdict(
                Status.MISMATCHED,
                "has a baseline but left no file; to retire the job, delete its baseline",
            )
        job = self._job(case)
        if check == "health":
            return replace(self._check_health(job), ignored=job.ignored)
        if check == "accounting":
            return check_accounting(
                job.now, self._described(case), self.settings, self.project.settings.devices
            )
        return self._check_against_baseline(job, check)

    def _check_health(self, job: _Job) -> Verdict:
        def said(*parts: str) -> str:
            return "; ".join(filter(None, (*parts, *job.notes)))

        if faults := self._faults(job):
            return Verdict(Status.MISMATCHED, said(*faults))
        if job.baseline is None and not self._is_updating:
            return Verdict(Status.MISMATCHED, said(job.lack), fix=Fix.UPDATE)
        if job.baseline is None:
            news = "replaced a damaged baseline" if job.name in self._baselines else "new baseline"
            return Verdict(Status.UPDATED, said(news), golden=golden_text(job.now.to_tree()))
        if not self._is_updating or job.now == job.baseline:
            return Verdict(Status.PASSED, said())
        if reason := self._reason_to_keep(job.baseline, job):
            return Verdict(Status.PASSED, said(f"the baseline is kept, as {reason}"))
        taken = tuple(
            Difference(check, message=job.comparisons[check].message) for check in self._accepted
        )
        text = golden_text(job.now.to_tree())
        return Verdict(Status.UPDATED, said("replaced the baseline"), accepted=taken, golden=text)

    def _check_against_baseline(self, job: _Job, check: str) -> Verdict:
        if job.baseline is None:
            return Verdict(Status.SKIPPED, "there is no baseline to compare with yet")
        comparison = job.comparisons[check]
        is_accepted = comparison.status is Status.MISMATCHED and check in self._accepted
        if is_accepted and not self._reason_to_keep(job.baseline, job) and not self._faults(job):
            # It carries the baseline too, in case `health` was not selected.
            text = golden_text(job.now.to_tree())
            return Verdict(
                Status.PASSED,
                f"accepted: {comparison.message}",
                golden=text,
                trend=comparison.trend,
            )
        is_routine = comparison.status is Status.PASSED and not comparison.is_news
        return Verdict(
            comparison.status,
            comparison.message,
            trend=comparison.trend,
            is_routine=is_routine,
            fix=Fix.ACCEPT if comparison.status is Status.MISMATCHED else None,
        )

    def _reason_to_keep(self, baseline: RunMetrics, job: _Job) -> str | None:
        return reason_to_keep(
            baseline, job.now, job.comparisons, self.settings.limits, self._accepted
        )

    def _faults(self, job: _Job) -> list[str]:
        return find_health_faults(job.run, job.now, job.baseline, self._described(job.name).steps)

    def _described(self, name: str) -> RunDescription:
        if not self.settings.describe:
            return RunDescription()
        with self.project.isolated():
            case = RunCase(name, dict(self.cases[name].fields), self._files.get(name))
            described = self.project.hook(self.settings.describe)(case)
        return read_description(
            Table(described, f"what {self.settings.describe} returned"), self.project.root
        )

    def _job(self, name: str) -> _Job:
        if self._latest is None or self._latest.name != name:
            self._latest = None  # a long run is large; do not hold two
            self._latest = self._read_job(name)
        return self._latest

    def _read_job(self, name: str) -> _Job:
        reading = read_log(self._files[name], self.cases[name].file, LOG_FORMATS)
        [run] = reading.runs
        baseline, lack = self._baseline(name)
        ignore = PathGlobs(self.settings.common.ignore)
        metrics = {*run.columns, *run.figures, *(baseline.metrics() if baseline else ())}
        left_out = {metric for metric in metrics if ignore.covering((metric,))}
        for metric in left_out:
            run.columns.pop(metric, None)
            run.figures.pop(metric, None)
        now, baseline = RunMetrics.of(run), baseline and baseline.without(left_out)
        comparisons = {}
        if baseline:
            # A long run's sample may fall on other steps than its baseline's, and losses compare only step by step.
            wanted = baseline.series.get("loss", {})
            losses = {
                step: loss
                for step, loss in run.points("loss")
                if step in wanted and math.isfinite(loss)
            }
            aligned = replace(now, series=now.series | ({"loss": losses} if losses else {}))
            comparisons = {
                c: compare(baseline, aligned, self.settings.limits[c])
                for c, compare in COMPARISONS.items()
            }
        notes = [f"the file holds {reading.count} runs, and the last counts"] * (
            reading.count > 1
        ) + run.notes
        ignored = frozenset(glob for metric in left_out for glob in ignore.covering((metric,)))
        return _Job(name, run, now, baseline, lack, comparisons, notes, ignored)

    def _baseline(self, name: str) -> tuple[RunMetrics | None, str]:
        if name not in self._baselines:
            return None, NO_BASELINE
        label = self.store.label(name)
        try:
            return RunMetrics.from_tree(
                parse_golden(decode(self._baselines[name], label), label), label
            ), ""
        except NewerFormat:
            raise
        except UserError as error:
            return None, f"damaged baseline: {error} (--update-golden replaces it)"
