"""How long the HTML report takes to write, open and filter: python -m tests.benchmarks.html_report [TESTS]"""

import sys
import tempfile
import time
from pathlib import Path

from testguard.render.html import html
from tests.render.browser import chromium
from tests.render.samples import FAILED, ran, record

FILTER = """{
  const search = document.getElementById("test-search"), start = performance.now();
  search.value = "test_case_7";
  search.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  performance.now() - start;
}"""


def main(count):
    ids = (f"tests/test_module_{n // 100}.py::test_case_{n}" for n in range(count))
    made = record(FAILED, tests=[ran(name, "passed" if n % 100 else "failed") for n, name in enumerate(ids)])
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        chromium(Path(folder, "profile")) as browser,
    ):
        page, start = Path(folder, "report.html"), time.process_time()
        page.write_text(html(made), encoding="utf-8")
        print(
            f"{count:,} tests: {page.stat().st_size / 1e6:.1f} MB, written in {time.process_time() - start:.1f} CPU s"
        )
        start = time.perf_counter()
        browser.open(page)
        print(f"opened in {time.perf_counter() - start:.1f} s, filtered in {browser.run(FILTER):.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
