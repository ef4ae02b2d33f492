"""How often the audit gets each kind of log right. Exits with 1 if any kind falls short."""

import argparse
import sys

import numpy as np

from experiments.traps import basic, varied  # noqa: F401  (they register their kinds)
from experiments.traps.making import KINDS, verdict


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.traps", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KIND", help="default: all of them")
    parser.add_argument("--logs", type=int, default=100, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    given, short = parser.parse_args(), False
    for name in given.names or KINDS:
        kind, rng = KINDS[name], np.random.default_rng(given.seed)
        count = sum(verdict(kind, rng) in kind.verdicts for _ in range(given.logs))
        met = kind.least <= count / given.logs <= kind.most
        short |= not met
        counted = f"{count} of {given.logs} {' or '.join(kind.verdicts)}"
        print(f"{'ok   ' if met else 'SHORT'} {name}: {counted}", flush=True)
    sys.exit(short)


main()
