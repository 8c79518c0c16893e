import json

import pytest

from pytest_perfparity.frameworks.log_formats import LOG_FORMATS
from pytest_perfparity.logs.read import read_log


@pytest.fixture
def read(tmp_path):
    """Return a function that saves bytes, text or a JSON document, and returns the runs in it."""

    def save_and_read(content):
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=1)
        if isinstance(content, str):
            content = content.encode()
        path = tmp_path / "job"
        path.write_bytes(content)
        return read_log(path, "job", LOG_FORMATS, keep_all=True).runs

    return save_and_read
