"""A loopback server with one real git remote, for the stand-ins of both platforms."""

import base64
import io
import itertools
import json
import os
import re
import subprocess
import threading
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support import Project

REPOSITORY = "acme/shop"
USERS = {name: number for number, name in enumerate(["ana", "ben", "cat", "outsider", "robot", "gate"], 101)}
WRITERS = {"ana", "ben", "cat", "robot", "gate"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    data: bytes

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")

    @property
    def body(self):
        return json.loads(self.data)


@dataclass
class Reply:
    content: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


def route(method, pattern):
    def register(function):
        function.route = method, re.compile(pattern)
        return function

    return register


def zipped(folder, root):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(filter(os.path.isfile, folder.rglob("*"))):
            archive.write(path, path.relative_to(root))
    return buffer.getvalue()


class Server:
    git_passwords = ()
    page_size = 2  # So that every list has pages.

    def __init__(self, folder):
        self.folder = folder
        self.requests = []
        self.before = []
        """Functions of a request that may act first, or answer instead."""
        self.ids = itertools.count(1)
        self._ticks = itertools.count(1)
        self._routes = [getattr(self, n) for n in dir(type(self)) if hasattr(getattr(type(self), n), "route")]
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def host(self, name, folder=None):
        """Return a repository that git can fetch from this server."""
        (self.folder / "git" / name).parent.mkdir(parents=True, exist_ok=True)
        project = Project(folder or self.folder / "work" / name)
        (self.folder / "git" / f"{name}.git").symlink_to(project.path / ".git")
        return project

    def now(self):
        return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ticks))).strftime("%Y-%m-%dT%H:%M:%SZ")

    def refuse(self, method, fragment, reply, times=1000):
        left = iter(range(times))
        self.before.append(
            lambda r: reply if r.method == method and fragment in r.path and next(left, None) is not None else None
        )

    def page(self, request, items, key=None):
        end = int(request.query.get("page", 1)) * self.page_size
        part = items[end - self.page_size : end]
        link = {"Link": f'<{self.url}{request.path}?page={end // self.page_size + 1}>; rel="next"'}
        return Reply({key: part} if key else part, headers=link if items[end:] else {})

    def objection(self, request):
        return None

    def _answer(self, request):
        self.requests.append(request)
        for hook in self.before:
            if reply := hook(request):
                return reply
        if ".git/" in request.path:
            return self._git(request)
        if reply := self.objection(request):
            return reply
        for function in self._routes:
            method, pattern = function.route
            if method == request.method and (match := pattern.fullmatch(request.path)):
                reply = function(request, *match.groups())
                return reply if isinstance(reply, Reply) else Reply(reply, 404 if reply is None else 200)
        return Reply({"message": "Not Found"}, 404)

    def _git(self, request):
        sent = request.headers.get_all("Authorization", [])
        if len(sent) != 1 or base64.b64decode(sent[0].split()[1]).decode().split(":")[1] not in self.git_passwords:
            return Reply(b"", 401, {"WWW-Authenticate": "Basic"})
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder / "git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_CONFIG_PARAMETERS": "'uploadpack.allowFilter=true'",  # As both platforms have it.
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": request.path,
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": "&".join(map("=".join, request.query.items())),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], env=env, input=request.data, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(content, int(headers.pop("Status", "200").split()[0]), headers)

    def _handler(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = answer(Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, data))
                content = reply.content if isinstance(reply.content, bytes) else json.dumps(reply.content).encode()
                self.send_response(reply.status)
                for name, value in (reply.headers | {"Content-Length": str(len(content))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

            def log_message(self, *args):
                pass

        return Handler
