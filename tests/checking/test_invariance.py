"""Changes to a log that must leave every verdict as it is."""

import re
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from tests import reference
from tests.checking.test_procedures import DEMONS, MAJORITIES

BUDGETS = [3, 10, 30, 100, 10_000]
DRAWS = ["grid", "random 2", "random 1..2", "random 2 in any box keeping 1/2"]
DRAWS += ["random 1 in any weighting keeping 2/3"]
CLAIMS = [
    "J beats K by {margin}",
    "not K beats J",
    "best(J).test > best(K).test",
    "J beats K and {sign} best(J) > 2 * {margin}",
]


@settings(max_examples=12)
@given(st.data(), reference.trials(), MAJORITIES, st.sampled_from(DEMONS), st.booleans())
def test_order_names_units_and_direction_do_not_matter(
    checked, data, rows, majority, demon, sampled
):
    claim, *draws = (data.draw(st.sampled_from(options)) for options in (CLAIMS, DRAWS, DRAWS))

    def verdicts(rows, names=None, scale=1):
        names = names or {"J": "J", "K": "K"}
        theory = f"""{"log" if sampled else "table"} rows = "rows"
            claim p = {claim.format(margin=abs(scale) / Fraction(10), sign="-" * (scale < 0))}
            search s from rows {{ J: {draws[0]}  K: {draws[1]} }}
            procedure it {{ choose s  believe {majority[0]} of {majority[1]}  demon {demon} }}
            {" ".join(f"check within_{t} on it: defended(p, {t})" for t in BUDGETS)}
            check likely on it: chance(p) >= 1/2"""
        rows = [
            row | {"method": names[row["method"]], "score": row["score"] and row["score"] * scale}
            for row in rows
        ]
        table = reference.sample_of(rows, maximize=scale > 0)
        report = checked(re.sub(r"\b[JK]\b", lambda m: names[m[0]], theory), rows=table)
        return [result.verdict for result in report.results]

    expected = verdicts(rows)

    assert verdicts(data.draw(st.permutations(rows))) == expected
    assert verdicts(rows, names={"J": "Z", "K": "A"}) == expected
    assert verdicts(rows, scale=Fraction(7, 1000)) == expected
    assert verdicts(rows, scale=-1) == expected
    by_budget = expected[: len(BUDGETS)]
    assert by_budget == sorted(by_budget, key=["holds", "unknown", "fails"].index)
