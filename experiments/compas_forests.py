"""Self-consistency of bootstrapped random forests on COMPAS, and what abstaining buys."""

from pathlib import Path

from sklearn.ensemble import RandomForestClassifier

import modalhpo
from experiments.common import COLUMNS, COMPAS, compas, options, panels, print_table, save

LEVELS = (0, 0.55, 0.65, 0.75, 0.85, 0.95)


def run(data: Path, path: Path, models: int = 101, trees: int = 100) -> None:
    train, test = compas(data)
    table = modalhpo.bootstrap(
        RandomForestClassifier(trees),
        train.features,
        train.labels,
        test.features,
        labels=test.labels,
        groups=test.race,
        models=models,
    )
    results = {
        level: modalhpo.multiplicity(
            table, **COLUMNS, label="label", group="group", abstain_below=level
        )
        for level in LEVELS
    }
    usual = results[0.75]
    parts = {"everybody": usual.overall, **usual.groups}
    votes = {name: part.consistency for name, part in parts.items()}
    print_table(
        [
            "Group",
            "People",
            "Mean self-consistency",
            "Coin flips",
            "Abstained at 0.75",
            "Error kept",
        ],
        (
            (name, v.individuals, v.mean, v.coin_flip_rate, v.abstention_rate, v.vote_error.kept)
            for name, v in votes.items()
        ),
    )
    readers = [result.overall.consistency for result in results.values()]
    print_table(
        ["Abstain below", "Abstained", "Error kept", "Error abstained"],
        (
            (str(level), r.abstention_rate, r.vote_error.kept, r.vote_error.abstained or "")
            for level, r in zip(LEVELS, readers, strict=True)
        ),
    )
    print_table(
        ["Non-white minus white", "Least", "Most", "Sign believed"],
        ((m, g.widest.min, g.widest.max, g.widest.sign or "none") for m, g in usual.gaps.items()),
    )
    single = readers[0].model_error.all
    print(f"One forest errs on {single:.3f}")

    figure, (left, right) = panels(2)
    for name, v in votes.items():
        left.step(*zip(*v.cdf, strict=True), where="post", label=name)
    left.axvline(0.55, color="grey", linestyle=":", label="coin flips end")
    left.set(xlabel="self-consistency", ylabel="share at or below", title=f"{models} forests")
    rates = [r.abstention_rate for r in readers]
    right.plot(rates, [r.vote_error.kept for r in readers], "o-", label="vote, kept")
    right.plot(
        rates[1:], [r.vote_error.abstained for r in readers[1:]], "o-", label="vote, abstained"
    )
    right.axhline(single, color="grey", linestyle=":", label="one forest, everybody")
    right.set(xlabel="share abstained", ylabel="error", title="What abstaining buys")
    save(figure, path)


if __name__ == "__main__":
    given = options("compas_forests", __doc__, COMPAS)
    run(given.data, given.figure)
