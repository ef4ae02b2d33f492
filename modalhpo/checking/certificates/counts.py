"""The share of groups that satisfy a claim, worked out from counts and ranks of trials.

Each method's trials fall into classes that the claim cannot tell apart, from the worst to the best.
Ranks say how classes compare. The sum over classes is laid out for the ranks that the log has, so
that they still compare in that way is one of the `conditions`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np

from modalhpo.base.errors import Undecided
from modalhpo.base.text import quoted
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.conditions import Condition, Exceeds, JointValues
from modalhpo.chances.elimination import trend
from modalhpo.chances.laws import BestTrials
from modalhpo.chances.searches import Pick, Sampling
from modalhpo.checking.certificates.checked_working import CheckedWorking
from modalhpo.logic.arrays import Ints
from modalhpo.logic.formulas import Formula, Term
from modalhpo.solver.working import Operand, of, ordered, power, term


class Trim(NamedTuple):
    kept: Term
    keeps_worst: bool


class TrialCounts:
    """With more than `most_ranks` in a comparison, neighbours are joined, against the claim."""

    def __init__(
        self, working: CheckedWorking, claim: GroupClaim, pick: Pick, most_ranks: int
    ) -> None:
        _require_bests(claim)
        self._working, self._outcomes, self._pick = working, claim.outcomes, pick
        self._tags = {method: f"m{n}" for n, method in enumerate(claim.outcomes, 1)}
        most_drawn = max(pick[method].count or 1 for method in claim.outcomes)
        ranked = {c: _ranked(c, most_ranks, most_drawn) for case in claim.cases for c in case}
        sides = [side for each in ranked.values() for side in (each.left, each.right)]
        self._class_of = {m: _classes(own, m, sides) for m, own in claim.outcomes.items()}
        self._firsts = {m: np.unique(c, return_index=True)[1] for m, c in self._class_of.items()}
        by_class = {
            c: Exceeds(self._by_class(e.left), self._by_class(e.right)) for c, e in ranked.items()
        }
        self._cases = [[by_class[condition] for condition in case] for case in claim.cases]
        self._names = {
            side: f"comparison{n}_{name}"
            for n, each in enumerate(by_class.values(), 1)
            for name, side in (("left", each.left), ("right", each.right))
        }
        self._rank = cache(self._rank_input)
        self.conditions: list[Formula] = []
        self.trials = {
            method: self._pinned(method, count)
            for method in claim.outcomes
            if (count := pick[method].count)
        }
        """How many a group draws, for the methods that are no grid."""
        self._counts = {method: self._counted(method) for method in claim.outcomes}
        self.sizes = {
            method: {
                point: working.let(f"{self._tags[method]}_size{point}", of("+", *own.values()))
                for point, own in points.items()
            }
            for method, points in self._counts.items()
        }
        """The trials at each point of a grid. Any other method has just the point 0."""
        self._layouts = [list(self._layout(case)) for case in self._cases]

    def share(
        self, name: str, trims: Mapping[str, Trim], points: Pick, replacement: bool = False
    ) -> Term:
        """`points` says which of each grid's are run. Ties for the best break uniformly."""
        stems = {method: f"{name}_{tag}" for method, tag in self._tags.items()}
        reached = {
            m: self._reached(stems[m], m, trims.get(m), points.get(m), replacement) for m in stems
        }
        masses = {method: self._masses(method, reached[method]) for method in stems}

        @cache
        def sums(method: str, order: tuple[int, ...] | None) -> Sequence[Operand]:
            if order is None and not self._outcomes[method].splits_ties:
                return reached[method]
            own = (masses[method][c] for c in order or range(len(masses[method])))
            return list(accumulate(own, lambda a, b: of("+", a, b), initial=term(0)))

        def total(run: _Runs) -> Term:
            own = sums(run.method, run.order)
            return of(
                "+", *(of("-", own[end], own[at]) if at else own[end] for at, end in run.ends)
            )

        terms = [
            of("*", *(masses[m][c] for m, c in fixed.items()), *map(total, runs), *unnamed)
            for case, layout in zip(self._cases, self._layouts, strict=True)
            for unnamed in [[reached[m][-1] for m in stems if all(m not in c.scope for c in case)]]
            for fixed, runs in layout
        ]
        met = self._working.let(f"{name}_satisfying", of("+", 0, *terms))
        groups = self._working.let(
            f"{name}_groups", of("*", *(own[-1] for own in reached.values()))
        )
        self.conditions.append(ordered("<", 0, groups))
        return self._working.let(name, of("/", met, of("max", groups, 1)))

    def _by_class(self, side: JointValues) -> JointValues:
        places = np.ix_(*(self._firsts[method] for method in side.scope))
        return JointValues(side.scope, np.asarray(side.values[places]))

    def _pinned(self, method: str, count: int) -> Term:
        meaning = f"trials of {quoted(method)} in a group"
        trials = self._working.input(f"{self._tags[method]}_trials", count, meaning)
        self.conditions.append(ordered("==", trials, count))
        return trials

    def _counted(self, method: str) -> dict[int, dict[int, Term]]:
        sampling, tag = self._pick[method], self._tags[method]
        classes = self._class_of[method][self._outcomes[method].of_trial]
        points = classes * 0 if sampling.count else sampling.pool.configuration
        cells, cell_of = np.unique(points * len(classes) + classes, return_inverse=True)
        self._working.require_room(len(cells))
        weights = np.zeros(len(cells), dtype=object)
        np.add.at(weights, cell_of, sampling.weight.astype(object))
        what = "trials" if sampling.weights is None else "the weight"
        meaning = f"{what} of {quoted(method)} in each class, from the worst to the best"
        counts: dict[int, dict[int, Term]] = {}
        for cell, weight in zip(cells.tolist(), weights.tolist(), strict=True):
            point, place = divmod(cell, len(classes))
            name = f"{tag}_count{place}" + ("" if sampling.count else f"_at_point{point}")
            count = self._working.input(name, int(weight), "" if counts else meaning)
            counts.setdefault(point, {})[place] = count
            self.conditions.append(ordered("<=", 0, count))
        return counts

    def _rank_input(self, side: JointValues, at: tuple[int, ...]) -> Term:
        if not side.scope:
            return term(0)
        classes = "_".join(f"{self._tags[m]}_{c}" for m, c in zip(side.scope, at, strict=True))
        return self._working.input(f"{self._names[side]}_rank_{classes}", int(side.values[at]))

    def _layout(self, case: Sequence[Exceeds]) -> Iterator[tuple[dict[str, int], list["_Runs"]]]:
        """Some methods take each class in turn. For the rest, that leaves runs of classes."""
        sizes = {m: len(self._firsts[m]) for condition in case for m in condition.scope}
        free: list[str] = []
        for method in sorted(sizes, key=lambda m: (sum(m in c.scope for c in case), -sizes[m], m)):
            if not any(method in c.scope and set(free) & set(c.scope) for c in case):
                free.append(method)
        fixed = [method for method in sizes if method not in free]
        self._working.require_room(math.prod(sizes[method] for method in fixed) * len(case))
        lines = [self._line(method, [c for c in case if method in c.scope]) for method in free]
        settled = [c for c in case if not set(free) & set(c.scope)]
        for classes in product(*(range(sizes[method]) for method in fixed)):
            at = dict(zip(fixed, classes, strict=True))
            if not all(condition.at(at) for condition in settled):
                continue
            runs = [line.runs(at) for line in lines]
            if not all(run.ends for run in runs):
                continue
            self.conditions += [self._exceeds(condition, at) for condition in settled]
            for line, run in zip(lines, runs, strict=True):
                self.conditions += [
                    self._exceeds(condition, at | {line.method: place})
                    for condition, place in line.deciding(run)
                ]
            self._working.require_room(len(self.conditions))
            yield at, runs

    def _line(self, method: str, conditions: Sequence[Exceeds]) -> "_OrderedClasses":
        own = {c: s for c in conditions for s in (c.left, c.right) if s.scope == (method,)}
        order = np.arange(len(self._firsts[method]))
        if own and trend((first := next(iter(own.values()))).values) is None:
            order = np.argsort(first.values, kind="stable")
        steady = {c: side for c, side in own.items() if trend(side.values[order]) is not None}
        for side in steady.values():
            ranks = (self._rank(side, (place,)) for place in order.tolist())
            rises = side.values[order[0]] <= side.values[order[-1]]
            self.conditions.append(ordered("<=" if rises else ">=", *ranks))
        return _OrderedClasses(method, conditions, order, frozenset(steady))

    def _exceeds(self, condition: Exceeds, at: Mapping[str, int]) -> Formula:
        sides = condition.left, condition.right
        return ordered(">", *(self._rank(s, tuple(at[m] for m in s.scope)) for s in sides))

    def _reached(
        self, stem: str, method: str, trim: Trim | None, run: Sampling | None, replacement: bool
    ) -> list[Operand]:
        """The ways to draw so that the best trial lies before each class, and last all ways."""
        working, count, counts = self._working, self._pick[method].count, self._counts[method]
        if not count and run is not None:
            kept = np.unique(run.pool.configuration[run.weight > 0]).tolist()
            counts = {point: counts[point] for point in kept}
        sizes = [self.sizes[method][point] for point in counts]
        classes = len(self._firsts[method])
        working.require_room(
            classes * (count.bit_length() if count and replacement else count or 0)
        )
        working.require_room(classes * len(counts))

        def ways(trials: Sequence[Operand]) -> Term:
            if not count:
                return of("*", *trials)
            (some,) = trials
            if trim and trim.keeps_worst:
                some = of("min", some, trim.kept)
            elif trim:
                some = of("max", of("-", some, of("-", sizes[0], trim.kept)), 0)
            return _ways(some, count, replacement)

        so_far: dict[int, Operand] = dict.fromkeys(counts, 0)
        reached: list[Operand] = [0]
        for place in range(classes):
            for point, own in counts.items():
                if place in own:
                    name = f"{stem}_up_to{place}_{point}"
                    so_far[point] = working.let(name, of("+", so_far[point], own[place]))
            reached.append(working.let(f"{stem}_ways{place}", ways(list(so_far.values()))))
        return reached

    def _masses(self, method: str, reached: Sequence[Operand]) -> list[Term]:
        outcomes = self._outcomes[method]
        if not outcomes.splits_ties:
            return [of("-", high, low) for low, high in pairwise(reached)]
        if not self._pick[method].count:
            raise Undecided("a certificate cannot break ties among the points of a grid")
        counts, masses = self._counts[method][0], list[Term]()
        levels = outcomes.pool.level[outcomes.example]
        for start, end in pairwise([0, *np.cumsum(np.bincount(levels)).tolist()]):
            mass, tied = of("-", reached[end], reached[start]), range(start, end)
            each = of("/", mass, of("max", of("+", *(counts[c] for c in tied)), 1))
            masses += [of("*", each, counts[c]) for c in tied] if len(tied) > 1 else [mass]
        return masses


class _Runs(NamedTuple):
    method: str
    order: tuple[int, ...] | None
    """Of its classes, if that is not from the worst to the best."""
    ends: list[tuple[int, int]]


class _OrderedClasses:
    """One method's classes, in an order along which the `steady` conditions change only once."""

    def __init__(
        self, method: str, conditions: Sequence[Exceeds], order: Ints, steady: frozenset[Exceeds]
    ) -> None:
        self.method, self._conditions, self._order = method, conditions, order
        self._steady = steady
        self._key = None if (np.diff(order) > 0).all() else tuple(order.tolist())

    def runs(self, at: Mapping[str, int]) -> _Runs:
        along: dict[str, int | Ints] = {**at, self.method: self._order}
        true = np.all([condition.at(along) for condition in self._conditions], axis=0)
        edges = np.flatnonzero(np.diff(np.r_[False, true, False])).tolist()
        return _Runs(self.method, self._key, list(zip(edges[::2], edges[1::2], strict=True)))

    def deciding(self, runs: _Runs) -> Iterator[tuple[Exceeds, int]]:
        """The classes at which each condition must hold, for it to hold all along the runs."""
        for condition, (start, end) in product(self._conditions, runs.ends):
            places = sorted({start, end - 1}) if condition in self._steady else range(start, end)
            yield from ((condition, int(self._order[place])) for place in places)


def paired_share(
    working: CheckedWorking, claim: GroupClaim, count: int, most_runs: int, replacement: bool
) -> tuple[Term, Term, list[Formula]]:
    """The share, the number of pairs, and their conditions. A group goes as its highest pair."""
    _require_bests(claim)
    won = claim.pairing.won_by_height(count)
    starts = np.flatnonzero(np.diff(np.r_[False, won].astype(int)) > 0)
    starts = np.r_[0, _thinned(starts[starts > 0], most_runs, count)]
    working.require_room(len(starts) * count)
    ways = partial(_ways, count=count, replacement=replacement)
    drawn = working.input("pairs_in_a_group", count)
    conditions, so_far, parts = [ordered("==", drawn, count)], term(0), []
    meaning = "pairs by their higher score, from the worst: so many won, then so many lost"
    for place, run in enumerate(np.split(won, starts[1:])):
        wins = working.input(f"won{place}", int(run.sum()), "" if place else meaning)
        losses = working.input(f"lost{place}", int((~run).sum()))
        conditions += [ordered("<=", 0, wins), ordered("<=", 0, losses)]
        with_wins = working.let(f"pairs_to_won{place}", of("+", so_far, wins))
        parts.append(of("-", ways(with_wins), ways(so_far)))
        so_far = working.let(f"pairs_to_lost{place}", of("+", with_wins, losses))
    everything = ways(so_far)
    share = working.let("share", of("/", of("+", *parts), of("max", everything, 1)))
    return share, so_far, [*conditions, ordered("<", 0, everything)]


def _ways(among: Operand, count: int, replacement: bool) -> Term:
    """To draw so many in turn."""
    if replacement:
        return power(term(among), count)
    return of("*", among, *(of("-", among, drawn) for drawn in range(1, count)))


def _require_bests(claim: GroupClaim) -> None:
    if not claim.reads_only_bests:
        raise Undecided("a certificate counts only each method's best trial")


def _ranked(condition: Condition, most: int, drawn: int) -> Exceeds:
    """With the fewest ranks that decide it. With fewer still, it is true only where it was."""
    if isinstance(condition, JointValues):
        truths = JointValues(condition.scope, condition.values.astype(np.int64))
        return Exceeds(truths, JointValues((), np.array(0)))
    left, right = condition.left, condition.right
    rivals = np.unique(right.values)
    beaten = np.unique(np.searchsorted(rivals, left.values))
    bars = _thinned(rivals[beaten[beaten > 0] - 1], most, drawn)
    return Exceeds(*(JointValues(s.scope, np.searchsorted(bars, s.values)) for s in (left, right)))


def _thinned(values: Ints, most: int, drawn: int) -> Ints:
    """Densest at the end, where the best of so many draws lies."""
    if len(values) <= most:
        return values
    places = (len(values) - 1) * np.linspace(0, 1, most) ** (1 / drawn)
    kept: Ints = values[np.unique(places.round().astype(int))]
    return kept


def _classes(outcomes: BestTrials, method: str, sides: Sequence[JointValues]) -> Ints:
    """For each outcome, its class. Neighbours with the same ranks share one."""
    own = [side for side in sides if method in side.scope]
    if outcomes.splits_ties or any(len(side.scope) > 1 for side in own):
        return np.arange(len(outcomes))
    changes = np.zeros(len(outcomes), dtype=np.bool_)
    for side in own:
        changes[1:] |= np.diff(side.values) != 0
    return np.cumsum(changes)
