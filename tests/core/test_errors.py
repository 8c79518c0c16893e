import pytest

from pytest_perfparity.cli import main
from pytest_perfparity.core.errors import user_frames


def test_frames_of_the_package_are_left_out_of_a_traceback():
    with pytest.raises(SystemExit) as raised:
        main(["--version"])
    functions = [frame.name for frame in user_frames(raised.value)]
    assert "test_frames_of_the_package_are_left_out_of_a_traceback" in functions
    assert "main" not in functions
