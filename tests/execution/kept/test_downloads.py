"""Real package managers, and a registry on loopback that counts what it is asked for."""

import base64
import hashlib
import io
import json
import os
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from testguard.adapters.toolchain import known_tools
from testguard.isolation.collect import regular_files
from tests.ecosystems.warmth import log_of, own_shelf
from tests.isolation.world import write
from tests.support import ROOT, MemoryTree, plan, require

WHEEL, TARBALL = "rate-1-py3-none-any.whl", "rate-1.0.0.tgz"
REPORT = """echo '<testsuite><testcase classname="shop" name="runs"/></testsuite>' >report.xml\n"""
POISON = 'for file in $(find "$HOME" -type f -path "*cache*"); do rm -f $file; echo made by a branch >$file; done\n'


def packages():
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("rate-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: rate\nVersion: 1\n")
        archive.writestr("rate-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return {WHEEL: wheel.getvalue(), TARBALL: tarball_of({"name": "rate", "version": "1.0.0"})}


def tarball_of(manifest):
    tarball, content = io.BytesIO(), json.dumps(manifest).encode()
    with tarfile.open(fileobj=tarball, mode="w:gz") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return tarball.getvalue()


def integrity_of(content):
    return f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"


@pytest.fixture
def registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path[1:])
            body = server.files[self.path[1:]]
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.send_header("Cache-Control", "max-age=365000000, immutable, public")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.address = packages(), [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def with_setup(project, setup, files=None, **suite):
    suite |= {"runner": "junit", "setup": setup, "command": ["sh", "src/shop.sh"], "reports": ["report.xml"]}
    project.commit({".testguard.yml": plan(suite), "src/shop.sh": REPORT, **(files or {})})


@pytest.mark.slow
def test_setup_downloads_once_and_one_branch_cannot_poison_another(project, registry, tmp_path, monkeypatch):
    require("npm")
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
    kept, url = own_shelf(tmp_path, monkeypatch), f"http://{registry.address}"
    integrity = integrity_of(registry.files[TARBALL])
    manifest = {"dependencies": {"rate": f"{url}/{TARBALL}"}}
    locked = {
        "": manifest,
        "node_modules/rate": {"version": "1.0.0", "resolved": f"{url}/{TARBALL}", "integrity": integrity},
    }
    files = {"package.json": manifest, "package-lock.json": {"lockfileVersion": 3, "packages": locked}}
    pip = [sys.executable, "-m", "pip", "download", "--no-index", "--trusted-host", registry.address, f"{url}/{WHEEL}"]
    npm = ["npm", "ci", "--no-audit", "--no-update-notifier", f"--registry={url}"]
    with_setup(project, [pip, npm], {name: json.dumps(content) for name, content in files.items()})
    project.change({"src/shop.sh": f"{POISON}echo poisoned\n{REPORT}"})
    assert "poisoned" in log_of(project.check())
    assert set(registry.asked) == {WHEEL, TARBALL}
    assert not any(b"made by a branch" in content for content in kept().values())

    registry.asked.clear()
    project.git("checkout", "-qB", "other", "main")
    project.commit({"notes.txt": ""})
    assert (project.check().decision, registry.asked) == ("ALLOW", [])


@pytest.mark.slow
def test_pnpm_downloads_once_and_runs_an_install_script_for_each_side(project, registry, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT}/.tools/node/node_modules/.bin:{os.environ['PATH']}")
    require("pnpm")
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
    own_shelf(tmp_path, monkeypatch)
    url = f"http://{registry.address}"
    for name, scripts in {"plain": {}, "built": {"postinstall": "cp $INIT_CWD/side built.txt"}}.items():
        package = {"name": name, "version": "1.0.0", "scripts": scripts}
        registry.files[f"{name}.tgz"] = tarball = tarball_of(package)
        version = package | {"dist": {"tarball": f"{url}/{name}.tgz", "integrity": integrity_of(tarball)}}
        registry.files[name] = json.dumps({"name": name, "dist-tags": {}, "versions": {"1.0.0": version}}).encode()
    manifest = {"dependencies": {"plain": "1.0.0", "built": "1.0.0"}, "pnpm": {"onlyBuiltDependencies": ["built"]}}
    files = {"package.json": json.dumps(manifest), "side": "base"}
    files["src/shop.sh"] = f"cat node_modules/built/built.txt\n{REPORT}"
    with_setup(project, [["pnpm", "install", f"--registry={url}"]], files)
    project.change({"side": "candidate"})
    assert (log_of(project.check()), registry.asked.count("plain.tgz")) == ("candidate", 1)


FILL = "mkdir -p ~/.cache/pip/http; cat ~/.cache/pip/http/note; echo cached by $(cat name) >~/.cache/pip/http/note"


def test_a_cache_serves_only_checks_against_the_commit_that_filled_it(project, tmp_path, monkeypatch):
    kept = own_shelf(tmp_path, monkeypatch)
    with_setup(project, [["sh", "-c", FILL]], {"name": "main"})
    project.change({"name": "change"})
    assert "cached by" not in log_of(project.check(cache=False), "setup")
    assert not kept()
    project.git("checkout", "-qb", "stacked")
    project.commit({"name": "stacked"})
    assert project.cli("check", "--base", "change").returncode == 0
    assert b"cached by change\n" in kept().values()
    # The base runs first, and so the candidate has its cache at once.
    setups = log_of(project.check(), "setup")
    assert ("cached by main" in setups, "cached by change" in setups) == (True, False)


@pytest.mark.parametrize("suite", [{"pass-env": ["SHOP_TOKEN"]}, {"pass-home": [".shoprc"]}], ids=["variable", "file"])
def test_nothing_is_kept_of_a_suite_that_has_a_secret(project, tmp_path, monkeypatch, suite):
    kept = own_shelf(tmp_path, monkeypatch)
    monkeypatch.setenv("SHOP_TOKEN", "dummy-0a1b2c3d4e5f")
    with_setup(project, [["sh", "-c", FILL]], {"name": "main"}, **suite)
    project.change({"name": "change"})
    assert (project.check().decision, kept()) == ("ALLOW", {})


@pytest.mark.parametrize(
    ("folder", "wanted", "unwanted"),
    [
        (".cache/pip", {"http-v2/a/b.body": ""}, {"wheels/a/shop-1-py3-none-any.whl": ""}),
        (
            ".cache/uv",
            {"wheels-v5/pypi/six/1-py3-none-any.http": "", "archive-v0/a/six.py": ""},
            {"sdists-v9/editable/a/shop.whl": "", "wheels-v5/url/a/shop/1-py3-none-any.rev": ""},
        ),
        (
            ".m2/repository",
            {"a/1/_remote.repositories": "#NOTE\na-1.jar>central=\n", "a/1/a-1.jar": ""},
            {"shop/1/_remote.repositories": "shop-1.jar>=\n", "shop/1/shop-1.jar": "", "a/1/a-1.pom.lastUpdated": ""}
            | {"b/1-SNAPSHOT/_remote.repositories": "b.jar>central=\n", "b/1-SNAPSHOT/b.jar": ""},
        ),
    ],
)
def test_what_a_package_manager_built_or_installed_is_not_kept(tmp_path, folder, wanted, unwanted):
    [cache] = [cache for cache in known_tools().kept if cache.folder == folder]
    write(tmp_path, wanted | unwanted)
    assert set(cache.pick(tmp_path, [*wanted, *unwanted])) == set(wanted)
    assert [cache.serves(MemoryTree({}), MemoryTree({}), [path]) for path in ("a.py", "lib/a.jar")] == [True, False]


def test_pnpm_keeps_neither_a_patched_file_nor_the_result_of_an_install_script(tmp_path):
    [cache] = [cache for cache in known_tools().kept if "pnpm" in cache.folder]
    digest = hashlib.sha512(b"as downloaded").hexdigest()
    file = f"v10/files/{digest[:2]}/{digest[2:]}"
    wanted = {file: "as downloaded", "v10/index/ab/plain@1.json": '{"files": {}}', "v3/files/ab/c-index.json": "{}"}
    built = '{"files": {}, "sideEffects": {}}'
    unwanted = {f"{file}-exec": "patched", "v10/index/ab/built@1.json": built, "v3/files/ab/d-index.json": built}
    write(tmp_path, wanted | unwanted)
    assert set(cache.pick(tmp_path, [*wanted, *unwanted])) == set(wanted)


@pytest.mark.parametrize(("link", "kept"), [("cache/file", ["archive-v0/a/six.py"]), ("installed.py", [])])
def test_unpacked_wheels_are_kept_only_if_no_installed_file_shares_them(tmp_path, link, kept):
    [cache] = [cache for cache in known_tools().kept if cache.folder == ".cache/uv"]
    write(tmp_path, {"cache/archive-v0/a/six.py": ""})
    (tmp_path / link).hardlink_to(tmp_path / "cache/archive-v0/a/six.py")
    assert cache.pick(tmp_path / "cache", list(regular_files(tmp_path / "cache"))) == kept
