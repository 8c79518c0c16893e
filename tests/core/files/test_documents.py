import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.documents import load_yaml


def nested_aliases(levels, copies):
    """Return YAML in which each list contains this many aliases of the list before it."""
    lines = [f"a0: &a0 [{', '.join(['x'] * copies)}]"]
    for level in range(1, levels):
        aliases = ", ".join([f"*a{level - 1}"] * copies)
        lines.append(f"a{level}: &a{level} [{aliases}]")
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-5", 0.00001),
        ("4_096", 4096),
        ("1E3", 1000.0),
        ("0x10", 16),
        ("010", "010"),
        ("12:30", "12:30"),
        ("2026-01-01", "2026-01-01"),
    ],
)
def test_numbers_are_read_as_people_mean_them(text, value):
    assert load_yaml(f"[{text}]", "a.yaml") == [value]


def test_a_merged_key_may_be_overridden():
    text = """
        a: &a {x: 1}
        b: &b {<<: *a, x: 2}
        c: {<<: *b}
    """
    assert load_yaml(text, "a.yaml")["c"] == {"x": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(nested_aliases(levels=60, copies=2), "limit of 2,000,000 values", id="huge"),
        pytest.param(nested_aliases(levels=900, copies=1), "nests deeper", id="deep aliases"),
        pytest.param("- " * 200_000, "nests deeper", id="deep block list"),
        pytest.param("[" * 200_000, "nest", id="deep flow list"),
        pytest.param("&a [*a]", "contains itself", id="cycle"),
        pytest.param("!!python/object/apply:os.getpid []", "not plain data", id="code"),
        pytest.param("a: {b: 1, b: 2}", "duplicate key 'b'", id="duplicate key"),
        pytest.param("a: !!int x", "not valid YAML", id="wrong tag"),
        pytest.param("a: \x00", "not valid YAML", id="control character"),
    ],
)
def test_dangerous_or_lossy_yaml_is_rejected(text, message):
    with pytest.raises(UserError, match=f"^name.*{message}"):
        load_yaml(text, "name")


@pytest.mark.parametrize(
    ("text", "line", "column", "character"),
    [
        ("a:\n\tb: 1\n", 2, 1, "tab (U+0009)"),
        ("a:\n  b: 1\n \tc: 2\n", 3, 2, "tab (U+0009)"),
        ("a:\n\xa0\xa0b: 1\n", 2, 1, "no-break space (U+00A0)"),
        ("a:\n  b: 1\n\xa0\xa0c: 1\n  d: 1\n", 3, 1, "no-break space (U+00A0)"),
        ("a:\n\xa0\xa0- 1\n\xa0\xa0- 2\nb: 1", 2, 1, "no-break space (U+00A0)"),
        ("a: 1\nb:\xa01 # a\tcomment\nc: 2\n", 2, 3, "no-break space (U+00A0)"),
        ("a: 1\n\u200b\nb: 1", 2, 1, "zero width space (U+200B)"),
        ("a: 1\n\ufeffb: 1\n", 2, 1, "byte order mark (U+FEFF)"),
        ("a: 1\nb: x\u2028y\nc: 1", 2, 5, "line separator (U+2028)"),
        ("é: 1\nb: \x07\n", 2, 4, "control character (U+0007)"),
    ],
)
def test_an_error_names_the_invisible_character_behind_it(text, line, column, character):
    with pytest.raises(UserError) as raised:
        load_yaml(text, "name")
    assert str(raised.value).startswith(
        f"name:{line}: is not valid YAML: column {column} has an invisible {character}; "
    )


def test_a_harmless_invisible_character_is_not_blamed():
    with pytest.raises(UserError, match=r"name:2: .*mapping values are not allowed"):
        load_yaml("a: 1 #\tnote\nb: c: 'd\xa0'\n", "name")


def test_a_quoted_key_may_start_with_any_space():
    assert load_yaml("'\xa0a': 1", "name") == {"\xa0a": 1}
