"""The installer, with the real pip and uv, against an index on loopback."""

import base64
import ipaddress
import os
import re
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.ci.source import installed
from tests.support import ROOT

pytestmark = pytest.mark.slow

LOGIN = "ci:secret"
PINNED = re.search(r"(?m)^idna==.*\n( +--hash.*\n)+", (ROOT / "requirements.txt").read_text())[0]


@contextmanager
def index(packages, certificate=None):
    """Yield its host, and the program that downloaded each package. Over plain HTTP it also serves as a proxy."""
    wheels = {name: max(installed("wheels").glob(f"{name}-*.whl")) for name in packages}
    downloads = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name, _, file = urlsplit(self.path).path[1:].partition("/")
            status, content = 404, b""
            if self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
                status = 401
            elif name in wheels and file:
                downloads[name] = self.headers["User-Agent"].partition("/")[0]
                status, content = 200, wheels[name].read_bytes()
            elif name in wheels:
                status, content = 200, f'<a href="{wheels[name].name}">{wheels[name].name}</a>'.encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/octet-stream" if file else "text/html")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", downloads
        finally:
            server.shutdown()


def self_signed(file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=index")
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    public = builder.add_extension(address, critical=False).sign(key, SHA256()).public_bytes(Encoding.PEM)
    file.write_bytes(public + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return file


def install(folder, settings, pinned=PINNED, **env):
    """Install a checkout that has one dependency, from a folder whose own settings for uv would make that fail."""
    shutil.copytree(ROOT / ".ci", folder / "checkout/.ci")
    (folder / "checkout/testguard").mkdir()
    (folder / "checkout/testguard/cli.py").write_text("import idna\n\n\ndef main():\n    print('installed')\n")
    (folder / "checkout/requirements.txt").write_text(pinned)
    (folder / "uv.toml").write_text("offline = true\n")
    (folder / "pip.conf").write_text(settings)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    env |= {"PATH": path, "PIP_CONFIG_FILE": str(folder / "pip.conf"), "UV_OFFLINE": "1"}
    script = "checkout/.ci/install-from-checkout 'the venv' && 'the venv/bin/testguard'"
    return subprocess.run(script, shell=True, cwd=folder, env=env, capture_output=True, text=True)


def test_uv_gets_the_index_password_and_certificate_that_pip_has(offline, tmp_path):
    certificate = self_signed(tmp_path / "index.pem")
    with index(["uv", "idna"], certificate) as (host, downloads):
        settings = f"[global]\nindex-url = https://{host}/other\n[install]\nindex-url = https://{LOGIN}@{host}\n"
        done = install(tmp_path, settings, PIP_CERT=str(certificate), PIP_QUIET="1")
    assert (done.stdout, downloads) == ("installed\n", {"uv": "pip", "idna": "uv"}), done.stderr


def test_through_pips_proxy_a_file_with_another_hash_is_refused(offline, tmp_path):
    with index(["uv", "idna"]) as (proxy, downloads), index([]) as (host, _):
        settings = f"[global]\nproxy = http://{proxy}\nindex-url = http://{LOGIN}@{host}\n"
        done = install(tmp_path, settings, re.sub(r"sha256:\w{8}", "sha256:00000000", PINNED))
    assert (done.returncode, downloads.keys()) == (1, {"uv", "idna"})
    assert "Hash mismatch" in done.stderr
    assert not (tmp_path / "the venv/bin/testguard").exists()


def test_an_index_without_uv_is_enough(offline, tmp_path):
    with index(["idna"]) as (host, downloads):
        done = install(tmp_path, "", PIP_INDEX_URL=f"http://{LOGIN}@{host}")
    assert (done.stdout, downloads) == ("installed\n", {"idna": "pip"}), done.stderr
