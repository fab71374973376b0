import io
import stat
import zipfile

import pytest

from testguard.ci import archive
from testguard.ci.archive import unpack_bundle
from testguard.model.finding import GateError


def zip_of(*members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as result:
        for member in members:
            result.writestr(member, b"content")
    return file


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize("prefix", ["", "testguard-result/"])
def test_only_the_bundle_is_unpacked(tmp_path, prefix):
    names = ["bundle/", "bundle/plan.json", "bundle/attempts/a/bundle/.log", "report.html"]
    unpack_bundle(zip_of(*(prefix + name for name in names)), tmp_path)
    files = {path.relative_to(tmp_path).as_posix(): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"plan.json": "content", "attempts/a/bundle/.log": "content"}


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (zip_of("bundle/../../escaped"), "not a plain relative path"),
        (zip_of("/bundle/escaped"), "not a plain relative path"),
        (zip_of("bundle/" + "a/" * 200 + "b"), "not a plain relative path"),
        (zip_of(link("bundle/a")), "link or a special file"),
        (zip_of("bundle/a", "bundle/a/b"), "File exists"),
        (zip_of("bundle/a", method=zipfile.ZIP_BZIP2), "neither stored nor deflated"),
        (zip_of(*(f"bundle/{n}" for n in range(3))), "holds more than"),
        (io.BytesIO(zip_of("bundle/a").getvalue()[:-30]), "not a zip file"),
    ],
)
def test_a_hostile_or_broken_archive_is_refused(tmp_path, monkeypatch, file, reason):
    monkeypatch.setattr(archive, "MAX_BUNDLE_BYTES", 20)
    with pytest.raises(GateError, match=reason):
        unpack_bundle(file, tmp_path / "deep/inside")
    assert not list(tmp_path.rglob("escaped"))
