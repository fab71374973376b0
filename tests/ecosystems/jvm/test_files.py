"""Finding a build's files by name."""

from testguard.ecosystems.jvm.files import Files
from testguard.model.source import MAX_SOURCE_BYTES
from tests.support import MemoryTree


def test_a_resource_comes_from_the_nearest_module():
    files = Files(MemoryTree({f"{module}/resources/data/rows.csv": "" for module in ("a", "b")}))
    assert files.resource("b/src/T.java", "/data/rows.csv") == "b/resources/data/rows.csv"
    assert files.resource("b/src/T.java", "ta/rows.csv") is None


def test_a_file_that_is_missing_or_too_large_is_empty():
    files = Files(MemoryTree({"A.java": "\ufeffa\r\n", "Large.java": "a" * (MAX_SOURCE_BYTES + 1)}))
    assert [files.text(path) for path in ("A.java", "Large.java", "Gone.java")] == ["a\n", "", ""]
