"""`testguard check` over a project's bare test command, measured in turn.

Usage: python -m tests.benchmarks.overhead [--rounds N] [--cached-only] CHECKOUT COMMAND...

The checkout needs its dependencies installed, and an honest change to product code alone.
"""

import argparse
import statistics
import sys
import tempfile

from tests.benchmarks.measuring import gate, measure, within

# Options, and the target ratio.
WAYS = {"baseline cached": ((), 1.15), "nothing cached": (("--no-cache",), 1.25), "--jobs 2": (("--jobs", "2"), 0.85)}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cached-only", action="store_true", help="hold it to 1.1 times bare, plus 2 s")
    parser.add_argument("checkout")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    ways = list(WAYS)[:1] if args.cached_only else list(WAYS)
    times = {way: [] for way in ("bare", *ways)}
    with tempfile.TemporaryDirectory() as cache:

        def check(*options):
            return gate(args.checkout, "check", *options, decision="ALLOW", env={"TESTGUARD_CACHE": cache})

        measure(args.command, args.checkout)
        print(f"{check().result['counts']['executed']:,} tests", flush=True)
        for _ in range(args.rounds):
            bare = measure(args.command, args.checkout)
            if bare.code:
                sys.exit(f"the bare command exited with {bare.code}")
            times["bare"].append(bare.seconds)
            for way in ways:
                times[way].append(check(*WAYS[way][0]).seconds)
    median = {way: statistics.median(seconds) for way, seconds in times.items()}
    bare = median["bare"]
    targets = {way: 1.1 + 2 / bare if args.cached_only else WAYS[way][1] for way in ways}
    met = [within(f"{way}: {median[way]:.1f} s over {bare:.1f} s", median[way] / bare, targets[way]) for way in ways]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
