import pytest

from pytest_perfparity.core.config_paths import PathGlobs, parse_path
from pytest_perfparity.core.errors import UserError


@pytest.mark.parametrize(
    ("glob", "path", "covered"),
    [
        ("model", "model.layers[2].size", True),
        ("model.*", "model", False),
        ("*.size", "model.layers.size", False),
        ("**.size", "size", True),
        ("model.**.size", "model.layers[2].size", True),
        ("logger.wandb_*", "logger.wandb_project", True),
        ("logger.wandb", "logger.wandb_project", False),
        ("layout[2]", "layout[20]", False),
        ("layout[*].tp", "layout[20].tp", True),
        ('env["A.B"]', 'env["A.B"]', True),
        ("env.A.B", 'env["A.B"]', False),
        ('env["NCCL_*"]', "env.NCCL_DEBUG", True),
    ],
)
def test_a_glob_covers_the_paths_it_matches_and_all_below_them(glob, path, covered):
    covering_globs = PathGlobs([glob]).covering(parse_path(path))
    assert (glob in covering_globs) is covered


@pytest.mark.parametrize("text", ["", "a..b", ".a", "a.", "a[", "a[x]", "a[1]b", "a.[1]"])
def test_a_malformed_path_is_rejected(text):
    with pytest.raises(UserError, match="is not a path"):
        parse_path(text)
