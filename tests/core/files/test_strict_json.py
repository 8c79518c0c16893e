import pytest

from pytest_perfparity.core.errors import UserError
from pytest_perfparity.core.files.strict_json import load_json


def test_a_duplicate_key_is_rejected():
    with pytest.raises(UserError, match=r"^name: duplicate key 'a'"):
        load_json('{"a": 1, "b": 1, "a": 2}', "name")


def test_deep_nesting_is_rejected():
    with pytest.raises(UserError, match=r"^name: nests deeper"):
        load_json("[" * 200_000, "name")


def test_an_empty_label_gives_no_prefix():
    with pytest.raises(UserError, match=r"^is not valid JSON at column 3"):
        load_json("[1", "")
