"""The propositional search within one world: unit propagation and backjumping.

Most worlds need next to no search, and a call to Z3 costs more than all of it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from modalhpo.base.deadline import check_time
from modalhpo.solver.kripke.normal import TRUE
from modalhpo.solver.kripke.rules import Clash, Clause, Rules


class Impossible(Exception):
    """No world meets these demands together."""

    def __init__(self, core: Iterable[int]) -> None:
        self.core = tuple(core)


class TooHard(Exception):
    """The search has met so many conflicts that it needs a solver that learns from them."""


class _Conflict(Exception):
    def __init__(self, reasons: int) -> None:
        self.reasons = reasons


class _Decision(NamedTuple):
    """A guess, and how far each record had grown before it."""

    literal: int
    known: int
    needed: int
    clauses: int
    settled: int
    watched: int


class Branching:
    """Proposes sets of literals that meet the demands, until one is accepted or none is left.

    Reasons are bit masks: one bit for each demand, and above them one for each decision.
    """

    def __init__(self, rules: Rules, demands: Sequence[int], patience: int) -> None:
        self._rules = rules
        self._demands = demands
        self._patience = patience
        self._known: dict[int, int] = {}
        """True literals, with their reasons."""
        self._needed: dict[int, None] = {}
        """Those that the demands rest on. Only they are expanded."""
        self._clauses: list[tuple[Clause, int, bool]] = []
        self._settled = 0
        self._watches: dict[int, list[tuple[Clause, int, bool]]] = {}
        self._watched: list[int] = []
        self._decisions: list[_Decision] = []
        self._pending = [(literal, 1 << bit, True) for bit, literal in enumerate(demands)]
        self._pending.append((TRUE, 0, True))

    def propose(self) -> Collection[int]:
        while True:
            try:
                self._propagate()
                while self._decide():
                    self._propagate()
                return self._needed
            except _Conflict as conflict:
                self._backjump(conflict.reasons)

    def reject(self, clash: Clash) -> None:
        reasons = 0
        for literal in clash:
            reasons |= self._known[literal]
        self._backjump(reasons)

    def forced_clauses(self) -> list[tuple[Clause, int]]:
        """What is left of the clauses before any guess, each with its reasons."""
        try:
            self._propagate()
        except _Conflict as conflict:
            raise self.impossible(conflict.reasons) from None
        left = []
        for clause, reasons, _ in self._clauses:
            if not any(literal in self._known for literal in clause):
                for literal in clause:
                    reasons |= self._known.get(literal ^ 1, 0)
                left.append((tuple(x for x in clause if x ^ 1 not in self._known), reasons))
        return left

    def impossible(self, reasons: int) -> Impossible:
        return Impossible(d for bit, d in enumerate(self._demands) if reasons >> bit & 1)

    def _propagate(self) -> None:
        known, needed, pending, rules = self._known, self._needed, self._pending, self._rules
        watches, lemmas, examine = self._watches, rules.lemmas, self._examine
        # The list grows as it is read. Breadth first finds the conflicts with the fewest reasons.
        for literal, reasons, is_needed in pending:
            if literal in known:
                if literal in needed or not is_needed:
                    continue
                reasons = known[literal]
            elif literal ^ 1 in known:
                raise _Conflict(reasons | known[literal ^ 1])
            else:
                known[literal] = reasons
                if literal in watches:
                    for entry in watches[literal]:
                        examine(entry, False)
            if is_needed:
                needed[literal] = None
                units, clauses = rules[literal]
                for unit in units:
                    pending.append((unit, reasons, True))
                for clause in clauses:
                    examine((clause, reasons, True), True)
                if literal in lemmas:
                    for lemma in lemmas[literal]:
                        examine((lemma, reasons, False), True)
        pending.clear()

    def _examine(self, entry: tuple[Clause, int, bool], is_new: bool) -> None:
        """Draws what follows from a clause. A new one that is still open is watched."""
        clause, reasons, is_needed = entry
        known = self._known
        open_literals = []
        for literal in clause:
            if literal in known:
                if is_new and is_needed and literal not in self._needed:
                    self._clauses.append(entry)
                return
            if literal ^ 1 in known:
                reasons |= known[literal ^ 1]
            else:
                open_literals.append(literal)
        if not open_literals:
            raise _Conflict(reasons)
        if len(open_literals) == 1:
            self._pending.append((open_literals[0], reasons, is_needed))
        elif is_new:
            if is_needed:
                self._clauses.append(entry)
            for literal in open_literals:
                self._watches.setdefault(literal ^ 1, []).append(entry)
                self._watched.append(literal ^ 1)

    def _decide(self) -> bool:
        """Picks a literal from the first clause that has no needed one, if there is such."""
        known, needed, clauses = self._known, self._needed.keys(), self._clauses
        while self._settled < len(clauses):
            clause = clauses[self._settled][0]
            if not needed.isdisjoint(clause):
                self._settled += 1
                continue
            literal = next((x for x in clause if x in known), None)
            if literal is None:
                literal = next(x for x in clause if x ^ 1 not in known)
                sizes = len(known), len(needed), len(clauses), self._settled, len(self._watched)
                self._decisions.append(_Decision(literal, *sizes))
            bit = len(self._demands) + len(self._decisions) - 1
            self._pending.append((literal, known.get(literal, 1 << bit), True))
            return True
        return False

    def _backjump(self, reasons: int) -> None:
        """Takes back the last guess among the reasons, and notes that it was wrong."""
        check_time()
        level = reasons.bit_length() - 1 - len(self._demands)
        if level < 0:
            raise self.impossible(reasons)
        self._patience -= 1
        if self._patience < 0:
            raise TooHard
        decision = self._decisions[level]
        del self._decisions[level:], self._clauses[decision.clauses :]
        self._settled = decision.settled
        while len(self._known) > decision.known:
            self._known.popitem()
        while len(self._needed) > decision.needed:
            self._needed.popitem()
        while len(self._watched) > decision.watched:
            self._watches[self._watched.pop()].pop()
        others = reasons ^ 1 << reasons.bit_length() - 1
        self._pending[:] = [(decision.literal ^ 1, others, False)]
