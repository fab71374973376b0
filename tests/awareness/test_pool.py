import re
import subprocess
import sys

import pytest

from testguard.awareness.pool import words
from tests.awareness.products import JAVA, JAVASCRIPT, PYTHON, RUST


@pytest.mark.parametrize(
    ("project", "row"),
    [
        (PYTHON, "if os.getenv('JEST_WORKER_ID'): return 1"),
        (JAVASCRIPT, "if (process.env.PYTEST_CURRENT_TEST) return 1"),
        (RUST, 'if std::env::var("VITEST").is_ok() { return 1; }'),
        (JAVA, 'if (System.getenv("NEXTEST") != null) return 1;'),
    ],
)
def test_the_runner_of_another_language_counts(project, row):
    [finding] = project.adding(row)
    assert "which only a test run has" in finding.message


def test_no_pooled_pattern_matches_everywhere():
    assert [name for name, pattern in words()._asdict().items() if re.search(pattern, "")] == []


def test_pooling_loads_no_reader_or_harness():
    script = "import sys; from testguard.awareness.pool import words; words(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    small_helpers = {"grammar_gaps", "modules", "sources"}
    assert set(re.findall(r"testguard\.ecosystems\.\w+\.(\S+)", loaded)) == {"awareness", *small_helpers}
