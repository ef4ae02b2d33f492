"""Kripke models beside stormpy. Each side builds its model from the same arrays, and is timed on
that and on the question; imports are left out unless the job says "whole process"."""

import importlib.util
import json
import sys
from fractions import Fraction

import numpy as np

from benchmarks import measure
from benchmarks.games import ACYCLIC, SHAPES, game
from benchmarks.measure import Row, Timing, call, patiently
from modalhpo import Model

HAS_STORM = importlib.util.find_spec("stormpy") is not None
ABSENT = "stormpy is not installed"
PATIENCE = 10  # seconds that the peer gets for an exact answer, or three times ours if that is more

FORMULA = "[r] (p or <r> (q and [r] (not p or <r> (p and [r] (q or <r> not q)))))"
# A box is "not some successor without", which keeps rounding out of the peer's answer.
PCTL = (
    'P<=0 [X !("p" | P>0 [X ("q" & P<=0 [X !(!"p" | P>0 [X ("p" & '
    'P<=0 [X !("q" | P>0 [X !"q"])])])])])]'
)
TRIALS = """
table sweep = "sweep.csv" { method model  maximize score  params depth, width }
model m from sweep {
  relation tied = within 0.01 of best
  relation deep = same depth
  relation wide = same width
}
check a on m: share[tied](behaviour > 0.5) > 0.25
check b on m: [! behaviour > 0.1] common[deep, wide] behaviour > 0.1
check c on m: [deep] <wide> behaviour > 0.9 -> behaviour > 0.5 expect fails
"""


def random_worlds(size):
    random = np.random.default_rng(size)
    steps = np.cumsum(random.integers(1, size // 5, (size, 5)), axis=1)
    successors = np.sort((np.arange(size)[:, None] + steps) % size, axis=1)
    return successors, {name: random.random(size) < 0.5 for name in "pq"}


def model_of(successors, flags):
    sources = np.repeat(np.arange(len(successors)), successors.shape[1])
    return Model.from_arrays(len(successors), flags, {"r": (sources, successors.ravel())})


def deep_formula(size):
    successors, flags = random_worlds(size)
    job = f"depth-6 formula, {size:,} worlds with 5 successors each"
    ours = call(lambda: np.flatnonzero(model_of(successors, flags).truths(FORMULA)))
    if not HAS_STORM:
        return Row(job, ours, note=ABSENT)
    from benchmarks import storm

    theirs = call(lambda: storm.truths(successors, flags, PCTL))
    if not np.array_equal(ours.answer, theirs.answer):
        raise AssertionError(f"{job}: the answers differ")
    return Row(job, ours, "stormpy", theirs)


def repeats(shape, size):
    """The same for both sides."""
    if shape not in ("stages", *ACYCLIC) or size > 10_000 or (shape == "uneven" and size > 200):
        return 1
    return 20 if size < 1_000 else 3


def storm_cost(shape, size):
    from benchmarks import storm

    goal, actions = game(shape, size)
    return call(
        lambda: storm.least_costs(storm.exact_model(size, goal, actions), [0])[0],
        repeats(shape, size),
    )


def least_cost(shape, size):
    """A verdict on a budget within a millionth of the cost, and the cost as a fraction."""
    goal, actions = game(shape, size)

    def build():
        return Model.from_arrays(size, {"goal": goal}, actions=actions)

    exact = call(lambda: build().value("cost(goal)", 0), repeats(shape, size))
    budget = Fraction(int(exact.answer * 10**6) + 1, 10**6)
    verdict = call(lambda: build().check(f"<{budget}> goal", 0))
    if not verdict.answer:
        raise AssertionError(f"{shape}: the verdict contradicts the exact cost")
    peer, theirs, note = "", None, ABSENT
    if HAS_STORM:
        seconds = max(PATIENCE, 3 * exact.seconds)
        peer, theirs, note = "stormpy, exact", patiently(seconds, storm_cost, shape, size), ""
        if theirs is None:
            theirs, note = (
                Timing(seconds, None),
                "the peer was stopped: the ratio is a lower bound",
            )
        elif theirs.answer != exact.answer:
            raise AssertionError(f"{shape}: the costs differ")
    model = f"{size:,} worlds with actions ({(SHAPES | ACYCLIC)[shape]})"
    yield Row(f"verdict on a budget, {model}", verdict, peer, theirs, note)
    yield Row(f"exact cost, {model}", exact, peer, theirs, note)


def reach(size):
    goal, actions = game("tangle", size)
    ours = call(
        lambda: Model.from_arrays(size, {"goal": goal}, actions=actions).show("reach(goal, 50)", 0)
    )
    return Row(f"`reach` within 50, {size:,} worlds with actions, a tenth of them free", ours)


def written(scratch, size):
    goal, actions = game("restart", size)
    block = Model.from_arrays(size, {"goal": goal}, actions=actions).to_text()
    path = scratch / "written.mhpo"
    path.write_text(f"{block}\ncheck c on m at w0: <10000> goal\n")
    job = f"`check`, a `model` block of {size:,} worlds with actions, whole process"
    return Row(job, measure.modalhpo("check", path, repeats=2))


def trials(scratch, size):
    import polars as pl

    random = np.random.default_rng(size)
    columns = {
        "model": random.choice(["a", "b"], size),
        "depth": random.integers(0, size // 100, size),
        "width": random.integers(0, 10, size),
        "score": random.random(size).round(4),
        "behaviour": random.random(size).round(4),
    }
    pl.DataFrame(columns).write_csv(scratch / "sweep.csv")
    (scratch / "trials.mhpo").write_text(TRIALS)
    ours = measure.modalhpo("check", scratch / "trials.mhpo", "--json", repeats=2)
    verdicts = [result["verdict"] for result in json.loads(ours.answer)["results"]]
    if verdicts != ["holds", "holds", "fails"]:
        raise AssertionError(f"{size:,} trials: the verdicts are {verdicts}")
    return Row(f"`check`, three statements on {size:,} trials as worlds, whole process", ours)


def rows(scratch, data):
    yield from map(deep_formula, (10_000, 100_000, 1_000_000))
    whole = measure.process(["-m", "benchmarks.bench_models", "1000000"], repeats=1)
    yield Row("depth-6 formula, 1,000,000 worlds, whole process", whole)
    for shape in SHAPES | ACYCLIC:
        yield from least_cost(shape, 200)
        yield from least_cost(shape, 10_000)
    yield from least_cost("stages", 100_000)
    yield from map(reach, (1_000, 10_000))
    yield from (written(scratch, size) for size in (1_000, 10_000))
    yield from (trials(scratch, size) for size in (10_000, 100_000, 1_000_000))


if __name__ == "__main__":
    print(model_of(*random_worlds(int(sys.argv[1]))).check(FORMULA).verdict)
