import pytest

from tests.service.harness import Deployment


@pytest.fixture
def live(env, tmp_path):
    with Deployment(env, tmp_path) as deployment:
        yield deployment
