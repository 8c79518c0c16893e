"""The `golden` and `legacy` checks, for every suite whose cases give a value to capture."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import decode
from pytest_perfparity.core.results import Fix, Status
from pytest_perfparity.core.wording import comma_list
from pytest_perfparity.engine.project import Project
from pytest_perfparity.engine.suite import S, Suite, Verdict, verdict_from
from pytest_perfparity.goldens.file_format import NewerFormat, golden_text, parse_changed_entries
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.accepting import apply_accepted
from pytest_perfparity.snapshot.capture import Capturer, Snapshot
from pytest_perfparity.snapshot.diff import Tolerances, differences, drop_ignored
from pytest_perfparity.snapshot.tree import Tree

NO_GOLDEN = "no golden yet; record it with --update-golden"


class SnapshotSuite(Suite[S]):
    def __init__(self, settings: S, project: Project) -> None:
        super().__init__(settings, project)
        self.capturer = Capturer(project.root, project.secrets, settings.common.ignore)
        self.tolerances = Tolerances(settings.common.tolerance, self.default_tolerance)
        self._writer = YamlWriter()
        self._accept = PathGlobs(project.options.accept)
        # A case's checks run one after another, so one remembered snapshot saves most second builds.
        self._latest: tuple[str, Snapshot] | None = None

    @abstractmethod
    def new_value(self, case: str) -> Any: ...

    @abstractmethod
    def legacy_value(self, case: str) -> Any: ...

    def comparisons(self, has_legacy_hook: bool) -> list[str]:
        return (
            ["golden", "legacy"]
            if has_legacy_hook or self.project.revision_snapshot
            else ["golden"]
        )

    def new_snapshot(self, case: str) -> Snapshot:
        if self._latest is None or self._latest[0] != case:
            self._latest = case, self._capture(self.new_value, case, "builder or `new` hook")
        return self._latest[1]

    def _capture(self, value_of: Callable[[str], Any], case: str, side: str) -> Snapshot:
        with self.project.isolated():
            value = value_of(case)
            if value is None:
                raise UserError(
                    f"the {side} returned None; return the config, or call pytest.skip(reason)"
                )
            snapshot = self.capturer.capture(value)
        if snapshot.is_empty:
            cause = (
                "`ignore` covers all of"
                if snapshot.ignored or snapshot.tree is None
                else "no field is in"
            )
            what = (
                f"{snapshot.tree}; return an instance"
                if type(snapshot.tree) is str
                else f"what the {side} returned"
            )
            raise UserError(f"nothing to compare: {cause} {what}")
        return snapshot

    def check_legacy(self, case: str) -> Verdict:
        new = self.new_snapshot(case)
        if self.project.revision_snapshot:
            legacy = self.project.revision_snapshot(self.name, case)
        else:
            legacy = self._capture(self.legacy_value, case, "`legacy` hook")
        verdict = verdict_from(differences(legacy.tree, new.tree, self.tolerances))
        return replace(
            verdict, redacted=new.redacted | legacy.redacted, ignored=new.ignored | legacy.ignored
        )

    def check_golden(self, case: str) -> Verdict:
        new = self.new_snapshot(case)
        verdict = self._against_golden(case, new.tree)
        return (
            replace(verdict, redacted=new.redacted, ignored=new.ignored)
            if new.redacted or new.ignored
            else verdict
        )

    def _against_golden(self, case: str, tree: Tree) -> Verdict:
        options = self.project.options
        takes_all = options.update and not options.accept
        text, label = golden_text(tree, self._writer), self.store.label(case)
        try:
            stored = self.store.read(case)
            if stored == text.encode():
                return Verdict(Status.PASSED)
            whole = (
                None
                if stored is None
                else parse_changed_entries(decode(stored, label), label, tree, text)
            )
        except NewerFormat:
            raise
        except UserError as error:
            if takes_all:
                return self._stored(
                    case, tree, Verdict(Status.UPDATED, "replaced a damaged golden", golden=text)
                )
            return Verdict(
                Status.MISMATCHED,
                f"damaged golden: {error} (--update-golden replaces it)",
                fix=Fix.UPDATE,
            )
        if whole is None:
            if takes_all:
                return self._stored(case, tree, Verdict(Status.UPDATED, "new golden", golden=text))
            return Verdict(Status.MISMATCHED, NO_GOLDEN, fix=Fix.UPDATE)

        golden = drop_ignored(whole, self.capturer.ignore)
        found = differences(golden, tree, self.tolerances)
        if takes_all and (found or differences(whole, golden)):
            message = "" if found else "dropped the paths that `ignore` now covers"
            return self._stored(
                case, tree, Verdict(Status.UPDATED, message, accepted=found, golden=text)
            )
        if options.accept and found:
            mixed = apply_accepted(golden, tree, self._accept)
            if taken := differences(golden, mixed, self.tolerances):
                left = differences(mixed, tree, self.tolerances)
                status = Status.MISMATCHED if left else Status.UPDATED
                return self._stored(
                    case, tree, Verdict(status, "", left, taken, golden_text(mixed))
                )
        return verdict_from(found)

    def _stored(self, case: str, tree: Tree, update: Verdict) -> Verdict:
        """The update, if a second build gives the same. A golden of a value that varies would fail at random."""
        again = self._capture(self.new_value, case, "builder or `new` hook")
        if unstable := differences(tree, again.tree, self.tolerances):
            paths = comma_list((difference.path for difference in unstable), 3)
            raise UserError(
                f"does not repeat: two builds differ at {paths}, so no golden was written; "
                "make these values fixed, or add them to `ignore`"
            )
        return update
