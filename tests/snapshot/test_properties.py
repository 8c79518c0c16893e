import copy
from pathlib import Path

import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_perfparity.core.config_paths import PathGlobs, format_path, parse_path
from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.secrets import Secrets
from pytest_perfparity.goldens.file_format import golden_text, parse_changed_entries, parse_golden
from pytest_perfparity.goldens.yaml_writer import YamlWriter
from pytest_perfparity.snapshot.accepting import apply_accepted
from pytest_perfparity.snapshot.capture import Capturer
from pytest_perfparity.snapshot.diff import differences
from pytest_perfparity.snapshot.tree import inline

TRICKY = [
    "no",
    "1e-5",
    "010",
    "12:30",
    "~",
    "<<",
    "=",
    "- a",
    "a: b",
    "#",
    "<path a>",
    "__class__",
    "__items__",
    "k" * 1100,
]
TEXT = st.text(st.characters(codec="utf-8"), max_size=6) | st.sampled_from(TRICKY)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
# Few of each, so that two draws are often equal or nearly so.
CLOSE_LEAVES = st.sampled_from([None, True, 1, 1.0, "1", 0.0, -0.0, float("nan")])


def configs(leaves, keys):
    def containers(inner):
        return (
            st.lists(inner, max_size=4)
            | st.tuples(inner, inner)
            | st.dictionaries(keys, inner, max_size=4)
        )

    members = st.recursive(leaves | st.sets(leaves, max_size=2), containers, max_leaves=10)
    return st.dictionaries(keys, members, min_size=1, max_size=4)


ANY = configs(LEAVES, TEXT | st.integers())
CLOSE = configs(CLOSE_LEAVES, st.sampled_from(["a", "b", 1]))


def capture(config, capturer=None):
    return (capturer or Capturer(Path("/"), Secrets())).capture(config).tree


def leaves_of(value, path=()):
    if isinstance(value, dict | list | tuple):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_of(member, (*path, key))
    else:
        yield path


def replaced(value, path, leaf):
    if not path:
        return leaf
    changed = dict(value) if isinstance(value, dict) else list(value)
    changed[path[0]] = replaced(value[path[0]], path[1:], leaf)
    return type(value)(changed)


@given(ANY)
def test_capture_text_and_load_round_trip(config):
    tree = capture(config)
    text = golden_text(tree)
    assert inline(parse_golden(text, "")) == inline(yaml.safe_load(text)) == inline(tree)


@given(ANY, st.data())
def test_one_changed_leaf_is_reported_at_exactly_its_path(config, data):
    config = config | {"leaf": 0}
    path = data.draw(st.sampled_from(list(leaves_of(config))))
    [difference] = differences(
        capture(config), capture(replaced(config, path, "a value of its own"))
    )
    assert difference.path == format_path(path) and parse_path(difference.path) == path


@given(CLOSE, CLOSE)
def test_equal_text_and_an_empty_diff_agree(one, other):
    for old, new in ((capture(one), capture(other)), (capture(one), capture(copy.deepcopy(one)))):
        assert (golden_text(old) == golden_text(new)) == (differences(old, new) == ())
        assert differences(apply_accepted(old, new, PathGlobs(["**"])), new) == ()


@given(st.lists(CLOSE, max_size=6))
def test_what_was_captured_before_changes_nothing(sequence):
    capturer, writer = Capturer(Path("/"), Secrets()), YamlWriter()
    for config in sequence * 2:
        assert golden_text(capture(config, capturer), writer) == golden_text(capture(config))


@given(CLOSE, CLOSE, st.data())
def test_parsing_beside_a_known_tree_agrees_with_parsing_whole(config, changes, data):
    known = capture(config)
    header, *lines = golden_text(capture(config | changes)).splitlines(keepends=True)
    edits = st.sampled_from(
        [*lines, "", "\n", "# note\n", "---\n", 'a: "open\n', "  b: 1\n", "a: &x 1\n", "b: *x\n"]
    )
    for _ in range(data.draw(st.integers(0, 2))):
        at = data.draw(st.integers(0, len(lines)))
        lines[at : at + data.draw(st.integers(0, 1))] = [data.draw(edits)]
    text = header + "".join(lines)

    def outcome(parse, *more):
        try:
            return inline(parse(text, "", *more))
        except UserError:
            return "damaged"

    assert outcome(parse_changed_entries, known, golden_text(known)) == outcome(parse_golden)
