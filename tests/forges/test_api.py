import io
import time
from contextlib import closing

import pytest

from testguard.forges import api
from testguard.forges.api import Api, ApiError
from testguard.model.finding import GateError
from tests.forges.server import Reply, Server, route


class Numbers(Server):
    @route("GET", "/v3/numbers")
    def _numbers(self, request):
        return self.page(request, list(range(7)))

    @route("POST", "/v3/echo")
    def _echo(self, request):
        return request.body


@pytest.fixture
def server(tmp_path):
    with closing(Numbers(tmp_path)) as server:
        yield server


@pytest.fixture
def client(server):
    return Api(f"{server.url}/v3/", "secret\n")


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "time", lambda: 1000)
    return waits


def test_every_page_is_read_under_the_servers_own_path(server, client):
    assert list(client.items("/numbers")) == list(range(7))
    assert {request.token for request in server.requests} == {"secret"}


def test_a_list_is_never_silently_cut(client, monkeypatch):
    monkeypatch.setattr(api, "MAX_PAGES", 3)
    with pytest.raises(ApiError, match="more than 3 pages"):
        list(client.items("/numbers"))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Reply({}, 429, {"Retry-After": "7"}), [7, 7]),
        (Reply({}, 403, {"Retry-After": "7"}), [7, 7]),
        (Reply({}, 403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1030"}), [31, 31]),
        (Reply({"message": "You have exceeded a secondary rate limit"}, 403), [60, 120]),
        (Reply({}, 502), [2]),
        (Reply({}, 409), [2]),
    ],
)
def test_limits_are_obeyed_and_faults_retried(server, client, waits, reply, expected):
    server.refuse("POST", "echo", reply, times=2)
    assert client.send("POST", "/echo", {"a": 1}) == {"a": 1}
    assert waits == expected


@pytest.mark.parametrize(
    ("reply", "status", "calls"),
    [
        (Reply({}, 403), 403, 1),
        (Reply({}, 403, {"Retry-After": "1"}), 429, 4),
        (Reply({}, 403, {"Retry-After": "3600"}), 429, 1),
        (Reply({}, 500), 500, 5),
    ],
)
def test_retries_end_and_a_limit_is_not_taken_for_a_read_only_token(server, client, waits, reply, status, calls):
    server.refuse("POST", "echo", reply)
    with pytest.raises(ApiError) as caught:
        client.send("POST", "/echo", {})
    assert (caught.value.status, len(server.requests)) == (status, calls)


def test_the_token_does_not_follow_a_download_to_another_server(server, client, tmp_path):
    with closing(Numbers(tmp_path)) as storage:
        storage.refuse("GET", "blob", Reply(b"x" * 100))
        server.refuse("GET", "zip", Reply(b"", 302, {"Location": f"{storage.url}/blob"}))
        client.download("/zip", file := io.BytesIO(), 100)
        assert (file.getvalue(), storage.requests[0].token) == (b"x" * 100, "")
        with pytest.raises(GateError, match="larger than 99 bytes"):
            client.download("/zip", io.BytesIO(), 99)
