"""The claims that an audit asks about two methods, as formulas."""

from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

from modalhpo.evidence.names import higher_is_better
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula


class Metric(NamedTuple):
    column: str | None
    """Of each method's best trial; None for the objective."""
    higher: bool


class Duel(NamedTuple):
    ours: str
    theirs: str
    margin: Fraction
    metric: Metric
    wins: bool
    """Whether our method wins by the margin; or else, that it did not fail and does not lose by
    it."""

    @property
    def formula(self) -> Formula:
        winner, loser = (self.ours, self.theirs) if self.wins else (self.theirs, self.ours)
        column, higher = self.metric
        if column is None:
            beats = f.Beats(winner, loser, self.margin)
            worst = f.Number(float("-inf" if higher else "inf"))
            finished = f.Compare(">=" if higher else "<=", f.Best(loser), worst)
            return beats if self.wins else f.And((f.Not(beats), finished))
        # A comparison with a failed or missing value is false, whichever way it points.
        more, less = (winner, loser) if higher else (loser, winner)
        limit: f.Term = f.Best(less, column)
        if self.margin:
            limit = f.Arithmetic("+", limit, f.Number(self.margin))
        return f.Compare(">" if self.wins else "<=", f.Best(more, column), limit)


def duel_in(claim: Formula, methods: tuple[str, ...], maximize: bool) -> Duel | None:
    """The duel that the claim spells, if any."""
    while isinstance(claim, f.Not) and isinstance(claim.body, f.Not):
        claim = claim.body.body
    nodes = list(f.walk(claim))
    margins = [n.margin for n in nodes if isinstance(n, f.Beats)]
    margins += [n.value for n in nodes if isinstance(n, f.Number)]
    margin = next((m for m in margins if isinstance(m, Fraction) and m > 0), Fraction(0))
    column = next((n.column for n in nodes if isinstance(n, f.Best) and n.column), None)
    # On a column, either direction spells the same comparison with the methods exchanged.
    higher = higher_is_better(column or "")
    metric = Metric(column, maximize if higher is None else higher)
    duels = (
        Duel(a, b, margin, metric, wins)
        for (a, b), wins in product(permutations(methods, 2), (True, False))
    )
    return next((duel for duel in duels if _is_spelt(duel.formula, claim)), None)


def _is_spelt(known: object, written: object) -> bool:
    """Whether two formulas are the same, whatever their places and the names of claims."""
    while isinstance(written, f.Claim):
        written = written.body
    if isinstance(known, tuple) and isinstance(written, tuple):
        return len(known) == len(written) and all(map(_is_spelt, known, written))
    if isinstance(known, f.Node) and type(known) is type(written):
        parts = vars(known).keys() - {"span"}
        return all(_is_spelt(getattr(known, part), getattr(written, part)) for part in parts)
    return known == written
