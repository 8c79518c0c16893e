"""Comparing a captured tree with its golden, and deciding what an update should store."""

from pytest_perfparity.core.config_paths import PathGlobs
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.text import decode
from pytest_perfparity.core.results import Fix, Status
from pytest_perfparity.engine.options import UpdateOptions
from pytest_perfparity.engine.verdict import Verdict, verdict_from
from pytest_perfparity.goldens.file_format import NewerFormat, golden_text, parse_changed_entries
from pytest_perfparity.goldens.store import GoldenStore
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.accepting import apply_accepted
from pytest_perfparity.snapshot.diff import Tolerances, differences, drop_ignored
from pytest_perfparity.snapshot.tree import Tree


class GoldenComparison:
    """The `golden` check of one suite. It only reads goldens; the session writes them."""

    def __init__(
        self, store: GoldenStore, ignore: PathGlobs, tolerances: Tolerances, options: UpdateOptions
    ) -> None:
        self._store = store
        self._ignore = ignore
        self._tolerances = tolerances
        self._options = options
        self._accept = PathGlobs(options.accept)
        self._writer = YamlWriter()

    def compare(self, case: str, tree: Tree) -> Verdict:
        text = golden_text(tree, self._writer)
        label = self._store.label(case)
        try:
            stored = self._store.read(case)
            if stored is None:
                return self._missing(text)
            if stored == text.encode():
                return Verdict(Status.PASSED)
            stored_tree = parse_changed_entries(decode(stored, label), label, tree, text)
        except NewerFormat:
            raise
        except UserError as error:
            return self._damaged(text, error)
        return self._compare_trees(stored_tree, tree, text)

    def _missing(self, text: str) -> Verdict:
        if self._options.takes_everything:
            return Verdict(Status.UPDATED, "new golden", golden=text)
        message = "no golden yet; record it with --update-golden"
        return Verdict(Status.MISMATCHED, message, fix=Fix.UPDATE)

    def _damaged(self, text: str, error: UserError) -> Verdict:
        if self._options.takes_everything:
            return Verdict(Status.UPDATED, "replaced a damaged golden", golden=text)
        message = f"damaged golden: {error} (--update-golden replaces it)"
        return Verdict(Status.MISMATCHED, message, fix=Fix.UPDATE)

    def _compare_trees(self, stored_tree: Tree, tree: Tree, text: str) -> Verdict:
        golden = drop_ignored(stored_tree, self._ignore)
        found = differences(golden, tree, self._tolerances)
        if self._options.takes_everything:
            if found:
                return Verdict(Status.UPDATED, accepted=found, golden=text)
            if differences(stored_tree, golden):
                message = "dropped the paths that `ignore` now covers"
                return Verdict(Status.UPDATED, message, golden=text)
        if found and self._options.accept:
            partial_update = self._accept_some(golden, tree)
            if partial_update:
                return partial_update
        return verdict_from(found)

    def _accept_some(self, golden: Tree, tree: Tree) -> Verdict | None:
        """Take the changes that `--perfparity-accept` names. Return None if it names none."""
        updated = apply_accepted(golden, tree, self._accept)
        accepted = differences(golden, updated, self._tolerances)
        if not accepted:
            return None
        remaining = differences(updated, tree, self._tolerances)
        status = Status.MISMATCHED if remaining else Status.UPDATED
        return Verdict(
            status, differences=remaining, accepted=accepted, golden=golden_text(updated)
        )
