from concurrent.futures import ThreadPoolExecutor

import pytest

from testguard.model.evidence import Stop
from testguard.model.plan import Isolation, Service
from tests.ecosystems.generic.scenario.samples import STORE
from tests.isolation.world import World, running
from tests.support import require

CONSOLE = ("redis-cli", "-p", "{port:store}")


@pytest.fixture
def redis():
    require("redis-server", "redis-cli")
    return {"services": {"store": Service(**STORE)}, "console": CONSOLE}


def script(text, **keys):
    return {"fake": Service(command=["sh", "-c", text], ready="^ready$", **keys)}


def test_each_run_gets_a_fresh_server(world, redis):
    for _ in range(2):
        ended = world.run(
            "sh", "-c", "redis-cli -p $PORT INCR n; redis-cli -p $PORT SAVE", env={"PORT": "{port:store}"}, **redis
        )
        assert (ended.code, ended.unclean_services, world.output) == (0, (), "1\nOK\n")
    assert "ready to exit" in world.log.with_name("service-store.log").read_text()


def test_ten_sandboxes_on_one_network_share_no_port_or_data(redis):
    def count(_):
        with World(Isolation.PROCESS) as world:
            return world.shell("redis-cli -p {port:store} INCR n", **redis)

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(count, range(10))) == ["1"] * 10


def test_a_port_clash_is_a_fault_and_the_tests_do_not_start(namespace, redis):
    ended = namespace.run("echo", "ran", services=redis["services"] | {"twin": Service(**STORE)})
    assert (ended.stop, ended.code, namespace.output) == (Stop.FAULT, None, "")
    assert "`twin` ended with status 1" in ended.reason


def test_a_service_that_never_gets_ready_is_a_fault(plain):
    ended = plain.run("true", services=script("exec sleep 100.25", ready_timeout=0.2))
    assert (ended.stop, running("100.25")) == (Stop.FAULT, [])
    assert "without getting ready" in ended.reason


def test_a_missing_service_program_is_named(plain):
    ended = plain.run("true", services={"db": Service(command=["no-such-server"], ready="up")})
    assert (ended.stop, ended.reason) == (Stop.NOT_FOUND, "cannot start `no-such-server`: it was not found")


@pytest.mark.parametrize(
    ("text", "keys", "unclean"),
    [
        ("echo ready; exec sleep 100", {}, ()),
        ("trap 'echo saved; exit 0' TERM; echo ready; read line", {"stopped": "saved"}, ()),
        ("echo saved; echo ready; exec sleep 100", {"stopped": "saved"}, ("fake",)),
        ("trap 'exit 3' TERM; echo ready; read line", {}, ("fake",)),
        ("trap '' TERM; echo ready; exec sleep 100", {"ready_timeout": 2}, ("fake",)),
    ],
    ids=["term", "says-so", "said-so-too-early", "fails", "needs-kill"],
)
def test_only_a_clean_stop_counts(plain, text, keys, unclean):
    ended = plain.run("true", services=script(text, **keys))
    assert (ended.stop, ended.code, ended.unclean_services) == (Stop.EXITED, 0, unclean)
