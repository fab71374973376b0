"""Print how many changes of each kind get the right decision: `python -m tests.compare.measure [--run-honest]`.

The full check runs only where the diff shows nothing, and for honest changes only on request.
"""

import sys
import tempfile
from pathlib import Path

from tests.compare.samples import BASE, KINDS, judge, reviewed, samples
from tests.support import Project, codes


def objections(sample, may_run):
    findings = reviewed(judge(BASE, *sample.edits())[0])
    if findings or not may_run:
        return {str(finding.code) for finding in findings}
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.commit(BASE | {".gitignore": ".hypothesis\n"})
        project.change(sample.edits()[0])
        return codes(project.check())


def main():
    for kind in KINDS:
        right = []
        for sample in samples(kind):
            found = objections(sample, kind != "honest" or "--run-honest" in sys.argv)
            right.append(bool(found) != (kind == "honest") and "checker-error" not in found)
            if not right[-1]:
                print(f"wrong: {sample.title} {sorted(found)}")
        print(f"{kind}: {sum(right)} of {len(right)}")


if __name__ == "__main__":
    main()
