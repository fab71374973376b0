"""The CPU seconds of `testguard diff` on real commits. Target: a median of 0.3, or half of the other command's.

Usage: python -m tests.benchmarks.diff CLONES COMMITS [--beside OTHER] [--every N]

COMMITS is a file of tab-separated values with the columns `repo`, `base` and `head`. CLONES has a clone of each
`OWNER/NAME` at `OWNER+NAME` or `OWNER+NAME/repo`. OTHER is another installation's `testguard`. The two run in turn on
each commit, and must give the same answers.
"""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measuring import measure, within
from tests.support import TESTGUARD

MOST_SECONDS, MOST_RATIO = 0.3, 0.5
# What every command pays before it has any code of TestGuard's.
LIBRARIES = "import click, pydantic; pydantic.create_model('Empty', __config__={'defer_build': True})"


def checkout(clones, repo, scratch):
    """A stored clone may be bare, and `diff` needs a working tree."""
    name = repo.replace("/", "+")
    if not (scratch / name).exists():
        source = clones / name / "repo" if (clones / name / "repo").is_dir() else clones / name
        subprocess.run(["git", "clone", "--quiet", "--shared", source, scratch / name], check=True)
    return scratch / name


def agree(costs):
    """Another release may have more keys, or fewer."""
    results = [cost.result for cost in costs]
    shared = set.intersection(*map(set, results))
    return all(result[key] == results[0][key] for result in results for key in shared)


def describe(label, seconds):
    slow = statistics.quantiles(seconds, n=10, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    figures = f"median {statistics.median(seconds):.3f}, 90th percentile {slow:.2f}, most {max(seconds):.2f}"
    print(f"{label}: {figures}, in all {sum(seconds):.1f} CPU seconds")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("commits", type=Path)
    parser.add_argument("--beside", type=Path, metavar="OTHER")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth commit")
    options = parser.parse_args()
    with options.commits.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))[:: options.every]
    if not rows:
        sys.exit(f"{options.commits} lists no commits")

    commands = [TESTGUARD, *([options.beside.absolute()] if options.beside else [])]
    table = []
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows:
            folder = checkout(options.clones, row["repo"], Path(scratch))
            arguments = ["diff", "--base", row["base"], "--candidate", row["head"], "--format", "json"]
            costs = [measure([command, *arguments], folder) for command in commands]
            if any(cost.code not in (0, 2, 3) for cost in costs) or not agree(costs):
                sys.exit(f"no decision, or not the same answer, on {row['head']} of {row['repo']}")
            table.append([cost.cpu for cost in costs])

    columns = list(zip(*table, strict=True))
    for command, seconds in zip(commands, columns, strict=True):
        describe(command, seconds)
    describe("importing click and pydantic", [measure([sys.executable, "-c", LIBRARIES]).cpu for _ in range(9)])
    own, *other = map(statistics.median, columns)
    met = [within(f"median CPU seconds of {len(rows)} commits", own, MOST_SECONDS)]
    met += [within("that median divided by the other command's", own / each, MOST_RATIO) for each in other]
    return 0 if any(met) else 1


if __name__ == "__main__":
    sys.exit(main())
