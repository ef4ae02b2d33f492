"""Boxes and flips, beside a direct Z3 encoding of the boxes."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
import z3

from benchmarks.measure import Row, call, modalhpo
from modalhpo.chances.boxes.flips import flip
from modalhpo.chances.boxes.frontier import frontier
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.language.theories import parse_formula
from modalhpo.logic.arrays import Labels, Numbers
from modalhpo.logs.trials import TrialTable

KEEPING = Fraction(4, 5)
Z3_SECONDS = 30


def columns_of(trials: int, parameters: int, gain: float = 0.05) -> dict[str, np.ndarray]:
    """J's trials and then K's. Scores peak in the middle of the first two parameters."""
    random = np.random.default_rng(trials + parameters)
    points = random.random((parameters, 2 * trials)).round(6)
    score = random.normal(0, 0.1, 2 * trials) - ((points[:2] - 0.5) ** 2).sum(axis=0)
    score[:trials] += gain
    return {f"p{i}": values for i, values in enumerate(points)} | {"score": score.round(6)}


def pools_of(columns: dict[str, np.ndarray]) -> list[Pool]:
    numbers = {name: Numbers.logged(values) for name, values in columns.items()}
    size = len(columns["score"])
    table = TrialTable(
        source="simulated",
        method=Labels(np.repeat([0, 1], size // 2), ("J", "K")),
        objective="score",
        maximize=True,
        score=numbers["score"],
        params={name: values for name, values in numbers.items() if name != "score"},
        cost=None,
        origin=np.zeros(size, dtype=np.int64),
        order=None,
        entry=np.arange(size),
        column=lambda name, span: numbers[name],
        place=str,
    )
    return [Pool.of(table, method, table.rows_of(method)) for method in "JK"]


def written(columns: dict[str, np.ndarray], path: Path) -> Path:
    values = np.column_stack(list(columns.values())).tolist()
    lines = [",".join(["JK"[2 * i // len(values)], *map(repr, v)]) for i, v in enumerate(values)]
    path.write_text("\n".join([",".join(["method", *columns]), *lines]) + "\n")
    return path


def highest_chance(columns: dict[str, np.ndarray], count: int) -> tuple[Fraction, bool]:
    """That J beats K in any boxes; and whether it is known to be the highest."""
    pools = pools_of(columns)
    family = SearchFamily(tuple(AllowedDraws(pool, count, "box", KEEPING) for pool in pools))
    claim = GroupClaim.of(parse_formula("J beats K"), pools)
    found = frontier(family, claim, thorough=True)
    return max(Fraction(claim.chance(pick).low) for pick in found.picks), not found.corners


def z3_can_exceed(columns: dict[str, np.ndarray], chance: Fraction, strictly: bool) -> bool | None:
    """With one trial each, where the encoding is simplest. None if it runs out of time."""
    score, solver = columns["score"], z3.Solver()
    solver.set(timeout=1000 * Z3_SECONDS)
    sides = dict(zip("JK", np.split(np.arange(len(score)), 2), strict=True))
    kept = {}
    for method, own in sides.items():
        box = {p: z3.Reals(f"{method}_{p}_low {method}_{p}_high") for p in columns if p != "score"}
        for row in own:
            at = {p: z3.RealVal(repr(float(columns[p][row]))) for p in box}
            kept[row] = z3.And(
                [z3.And(low <= at[p], at[p] <= high) for p, (low, high) in box.items()]
            )
        solver.add(z3.AtLeast(*(kept[row] for row in own), math.ceil(KEEPING * len(own))))

    def among(rows: np.ndarray) -> z3.ArithRef:
        return z3.Sum([z3.IntVal(0), *(z3.If(kept[row], 1, 0) for row in rows)])

    rivals = sides["K"]
    wins = z3.Sum([z3.If(kept[j], among(rivals[score[rivals] < score[j]]), 0) for j in sides["J"]])
    lead = wins * chance.denominator - chance.numerator * among(sides["J"]) * among(rivals)
    answer = solver.check(lead > 0 if strictly else lead >= 0)
    return None if answer == z3.unknown else answer == z3.sat


def beside_z3(trials: int) -> Row:
    """Z3 is told the optimum, and only has to prove that nothing exceeds it."""
    columns = columns_of(trials, 2)
    ours = call(lambda: highest_chance(columns, 1))
    chance, exact = ours.answer
    theirs = call(lambda: z3_can_exceed(columns, chance, strictly=True), repeats=1)
    stopped = theirs.answer is None
    if (
        not exact
        or theirs.answer
        or (not stopped and z3_can_exceed(columns, chance, False) is False)
    ):
        raise RuntimeError(f"Z3 does not confirm the highest chance, {chance}")
    note = f"Z3 stopped at {Z3_SECONDS} s; the ratio is a lower bound" if stopped else "same answer"
    return Row(f"best boxes, {trials} trials each, 2 parameters (API)", ours, "Z3", theirs, note)


def chance_range(trials: int, scratch: Path) -> Row:
    written(columns_of(trials, 2), scratch / "boxes.csv")
    theory = scratch / "boxes.mhpo"
    theory.write_text(
        'table t = "boxes.csv" { method method  maximize score  params p0, p1 }\n'
        "search s from t { J, K: random 3 in any box keeping 80% }\n"
        "procedure p { choose s }\n"
        "show range on p: chance(J beats K)\n"
    )
    ours = modalhpo("check", theory, "--json", repeats=1)
    shown = json.loads(ours.answer)["results"][0]
    chance, exact = highest_chance(columns_of(trials, 2), 3)
    if shown["upper"] < chance:
        raise RuntimeError(f"{shown} leaves out {float(chance)}")
    note = "exact" if exact and shown["upper"] - chance < 1e-6 else "enclosed"
    return Row(f"`show chance` in any box, {trials:,} trials each, 2 parameters", ours, note=note)


def flips(trials: int, parameters: int, gain: float) -> Row:
    columns = columns_of(trials, parameters, gain)
    ours = call(lambda: flip(*pools_of(columns), Fraction(0)))
    found = ours.answer
    note = f"keeps {float(found.keeps):.1%}, {'exact' if found.exact else 'work limit reached'}"
    job = f"flip, {trials:,} trials each, {parameters} parameters, lead {gain} (API)"
    return Row(job, ours, note=note)


def audited_flip(scratch: Path) -> Row:
    columns = columns_of(5_000, 8, 0.1)
    log, names = written(columns, scratch / "flip.csv"), ",".join(list(columns)[:-1])
    options = ("--method", "method", "--maximize", "score", "--params", names, "--json")
    ours = modalhpo("audit", log, *options, repeats=1)
    keeps = json.loads(ours.answer)["pairs"][0]["flip"]["keeps"]
    if not math.isclose(keeps, flip(*pools_of(columns), Fraction(0)).keeps, rel_tol=1e-4):
        raise RuntimeError("the audit shows another flip")
    return Row("`audit` with its flip, 5,000 trials each, 8 parameters", ours)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    yield from map(beside_z3, (20, 40, 200))
    yield from (chance_range(trials, scratch) for trials in (20, 200, 2_000))
    for trials, parameters in ((200, 3), (1_000, 30), (5_000, 8), (50_000, 8), (500_000, 3)):
        yield from (flips(trials, parameters, gain) for gain in (0.1, 0.3))
    yield audited_flip(scratch)
