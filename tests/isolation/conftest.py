import pytest

from testguard.model.plan import Isolation
from tests.isolation.world import World


@pytest.fixture(params=list(Isolation))
def world(request):
    with World(request.param) as opened:
        yield opened


@pytest.fixture(params=[Isolation.USER, Isolation.NAMESPACE])
def confined(request):
    with World(request.param) as opened:
        yield opened


@pytest.fixture
def namespace():
    with World(Isolation.NAMESPACE) as opened:
        yield opened


@pytest.fixture
def plain():
    with World(Isolation.PROCESS) as opened:
        yield opened
