"""How often an audit across tasks is defended, where the truth is known."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

import modalhpo
from experiments.common import print_table

Rng = np.random.Generator
Case = tuple[pl.DataFrame, dict]


def with_winners(tasks: int, chance: float, random: Rng) -> Case:
    """Each task has a true winner, which is J with that chance, and five seeds show it plainly."""
    level, ahead = random.uniform(0.5, 0.9, tasks), random.random(tasks) < chance
    means = np.r_[level + 0.03 * ahead, level + 0.03 * ~ahead].repeat(5)
    table = {
        "method": np.repeat(["J", "K"], 5 * tasks),
        "task": np.tile(np.arange(tasks).repeat(5), 2),
        "score": means + random.normal(0, 0.003, len(means)),
    }
    return pl.DataFrame(table), {}


def tuned_against_its_search(params: str | None, random: Rng) -> Case:
    """One method on 30 tasks. J is the best of 20 configurations, and K is 20 others."""
    rows = []
    for task in range(30):
        x = random.uniform(-1, 1, (2, 20))
        score = random.uniform(0.5, 0.9) - 0.1 * x**2 + random.normal(0, 0.003, x.shape)
        best = score[0].argmax()
        rows += [("J", task, x[0, best], score[0, best])]
        rows += [("K", task, *trial) for trial in zip(x[1], score[1], strict=True)]
    return pl.DataFrame(rows, ["method", "task", "x", "score"], orient="row"), {"params": params}


EQUAL: dict[str, Callable[[Rng], Case]] = {
    "A tuned configuration against a whole search": partial(tuned_against_its_search, "x"),
    "The same, with no `--params`": partial(tuned_against_its_search, None),
    **{
        f"A fair coin picks each of {n} tasks' winner": partial(with_winners, n, 0.5)
        for n in (3, 8, 30)
    },
}
BETTER = {"J wins 84% of tasks, and there are 30": partial(with_winners, 30, 0.84)}


def verdicts(make: Callable[[Rng], Case], tables: int) -> list[str]:
    cases = (make(np.random.default_rng(seed)) for seed in range(tables))
    options = {"method": "method", "maximize": "score", "task": "task"}
    return [modalhpo.audit(table, **options, **more).pairs[0].verdict for table, more in cases]


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.tasks", description=__doc__)
    parser.add_argument("--tables", type=int, default=400, help="for each row")
    tables, rows = parser.parse_args().tables, []
    for name, make in (EQUAL | BETTER).items():
        found = verdicts(make, tables)
        rows.append([name, *(f"{found.count(v) / tables:.1%}" for v in ("defended", "fragile"))])
    print_table(["Tables", "`defended`", "`fragile`"], rows)


if __name__ == "__main__":
    main()
