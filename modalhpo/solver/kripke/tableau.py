"""Builds a model world by world, and learns a lemma from each successor that cannot exist.

A world counts as existing from the moment it is proposed, so later ones may point back to it.
That ends the search under an assumption or transitivity. If the proposal is then rejected, the
worlds that lean on it go too. Lemmas never rest on a proposal, and are kept.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import chain
from operator import or_
from random import Random
from typing import TYPE_CHECKING

from modalhpo.logic.steps import Step, run
from modalhpo.solver.kripke.branching import Branching, Impossible, TooHard
from modalhpo.solver.kripke.normal import TRUE
from modalhpo.solver.kripke.rules import Clash, Rules, Successor

if TYPE_CHECKING:
    import z3

    from modalhpo.solver.kripke.clauses import Z3Branching

PATIENCE = 100
"""The conflicts in one world that cost about as much as setting Z3 up for it."""


@dataclass(slots=True, eq=False)
class TableauWorld:
    number: int
    atoms: list[int]
    """The literals over atoms that it needs. The other atoms are free."""
    arrows: list[tuple[str, "TableauWorld"]] = field(default_factory=list)
    sources: list["TableauWorld"] = field(default_factory=list)


class _Restart(Exception):
    """Successors are tried in a new order, lest a huge one hide a sibling that cannot exist.

    Lemmas and finished worlds are kept, so little is lost.
    """


class Tableau:
    def __init__(
        self,
        rules: Rules,
        clash_among: Callable[[Sequence[int]], Clash | None],
        patience: int = PATIENCE,
    ) -> None:
        """`clash_among` judges a world's atoms, for those that are comparisons."""
        self._rules, self._clash_among, self._patience = rules, clash_among, patience
        nodes = enumerate(rules.graph.nodes)
        self._atoms = {2 * n + sign for n, node in nodes if node.kind == "atom" for sign in (0, 1)}
        self._worlds: dict[int, TableauWorld] = {}
        self._proposed = 0
        self._standing = 0
        """A bit for each world that has not been withdrawn."""
        self._holders: dict[Hashable, int] = {}
        """For each literal, a bit for each world that needs it."""
        self._unfinished: list[TableauWorld] = []
        self._restarts = 0
        self._random = Random(0)

    def world_with(self, literal: int) -> TableauWorld | None:
        while True:
            try:
                found = run(self._build([literal]))
                return found if isinstance(found, TableauWorld) else None
            except _Restart:
                while self._unfinished:
                    self._withdraw(self._unfinished.pop())
                self._restarts += 1

    def _build(self, demands: Sequence[int]) -> Step[TableauWorld | Clash]:
        """A world that meets the demands, or those of them that none can."""
        search: Branching | Z3Branching = Branching(self._rules, demands, self._patience)
        clash: Clash | None = None
        while True:
            try:
                try:
                    if clash:
                        search.reject(clash)
                    needed = search.propose()
                except TooHard:
                    search = self._by_solver(demands)
                    needed = search.propose()
            except Impossible as impossible:
                return impossible.core
            found = yield from self._complete(needed)
            if isinstance(found, TableauWorld) or not found:
                return found
            self._rules.learn(clash := found)

    def _complete(self, needed: Collection[int]) -> Step[TableauWorld | Clash]:
        """A world where the literals hold, with all its successors."""
        atoms = [*filter(self._atoms.__contains__, needed)]
        if clash := self._clash_among(atoms):
            return clash
        modal = self._rules.modal_literals(needed)
        # Worlds joined by a Euclidean relation must need the very same boxes and diamonds of it.
        euclidean = self._rules.frame.euclidean
        outlooks = {r: frozenset(literals) for r, literals in modal.items() if euclidean}
        world = self._propose(atoms, [*needed, *outlooks.values()])
        successors = [s for r in modal for s in self._rules.successors(r, modal[r])]
        # The order as written shares the most worlds, so it gets its turn again.
        if self._restarts % 3 == 1:
            successors.reverse()
        elif self._restarts % 3 == 2:
            self._random.shuffle(successors)
        self._unfinished.append(world)
        targets = dict.fromkeys(modal, 0)
        for successor in successors:
            relation, _, wanted, passed_on = successor
            alike = self._holders[outlooks.get(relation, TRUE)]
            found = (
                self._existing(targets[relation], wanted)
                or self._existing(alike, wanted, passed_on)
                or (yield self._build([*dict.fromkeys((*wanted, *passed_on))]))
            )
            if not isinstance(found, TableauWorld):
                self._withdraw(self._unfinished.pop())
                return self._blame(successor, found)
            targets[relation] |= 1 << found.number
            world.arrows.append((relation, found))
            found.sources.append(world)
        return self._unfinished.pop()

    def _blame(self, successor: Successor, core: Clash) -> Clash:
        """The literals that asked for an impossible successor."""
        causes = [successor.passed_on.get(literal, successor.diamond) for literal in core]
        if not self._rules.frame.serial or successor.diamond in causes:
            causes.insert(0, successor.diamond)
        return tuple(dict.fromkeys(causes))

    def _propose(self, atoms: list[int], keys: Iterable[Hashable]) -> TableauWorld:
        if self._proposed > (5 * self._patience + 1) << self._restarts:
            raise _Restart
        world = self._worlds[self._proposed] = TableauWorld(self._proposed, atoms)
        self._proposed += 1
        bit, holders = 1 << world.number, self._holders
        self._standing |= bit
        for key in keys:
            holders[key] = holders.get(key, 0) | bit
        return world

    def _existing(self, among: int, *demands: Iterable[int]) -> TableauWorld | None:
        if not (candidates := among & self._standing):
            return None
        for literal in chain(*demands):
            candidates &= self._holders.get(literal, 0)
            if not candidates:
                return None
        return self._worlds[(candidates & -candidates).bit_length() - 1]

    def _withdraw(self, world: TableauWorld) -> None:
        stack = [world]
        while stack:
            if self._worlds.pop((gone := stack.pop()).number, None):
                self._standing ^= 1 << gone.number
                stack += gone.sources

    def _by_solver(self, demands: Sequence[int]) -> "Z3Branching":
        from modalhpo.solver.kripke.clauses import Z3Branching
        from modalhpo.solver.kripke.counting import outnumbered

        start = Branching(self._rules, demands, 0)
        forced = start.forced_clauses()
        if outnumbered(self._context, [clause for clause, _ in forced]):
            raise start.impossible(reduce(or_, (reasons for _, reasons in forced)))
        return Z3Branching(self._context, self._rules, demands)

    @cached_property
    def _context(self) -> "z3.Context":
        import z3

        return z3.Context()
