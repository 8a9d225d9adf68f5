import pytest

from tests.support.inprocess import InProcess


@pytest.fixture
def here(tmp_path, web):
    """Like `dejalink`, with the commands run in this process."""
    return InProcess(tmp_path, **web.env)
