"""Boolean functions as reduced ordered decision diagrams: equal functions get equal numbers."""

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce

from modalhpo.base.errors import Undecided
from modalhpo.logic.formulas import Arithmetic, Compare, Formula, Measure, Modal, contents
from modalhpo.logic.numbers import Exact
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, done, run

TRUE, FALSE = 1, -1
MOST_BRANCHES = 200_000


class Diagrams(Semantics[int, int]):
    """A formula denotes a function of its comparisons and atoms, and `-f` is the opposite of `f`.

    A term denotes a number that is the same for terms written the same way.
    """

    def __init__(self) -> None:
        super().__init__()
        self.atoms: list[Formula] = []
        """What each variable stands for."""
        self._shapes: dict[Hashable, int] = {}
        self._functions: dict[Hashable, int] = {}
        self._variables = 0
        self._branches: list[tuple[int, int, int]] = [(-1, 0, 0), (-1, 0, 0)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._conjunctions: dict[tuple[int, int], int] = {}

    def constant(self, value: bool) -> int:
        return TRUE if value else FALSE

    def negation(self, body: int) -> int:
        return -body

    def conjunction(self, parts: Sequence[int]) -> int:
        return reduce(lambda f, g: run(self._both(f, g)), parts, TRUE)

    def number(self, value: Exact) -> int:
        return self._shape(value)

    def arithmetic(self, node: Arithmetic, left: int, right: int) -> int:
        return self._shape((node.operator, left, right))

    def measure(self, term: Measure) -> Step[int]:
        return done(self._shape(_key(term)))

    def comparison(self, node: Compare, left: int, right: int) -> int:
        return self._function_of(node, (node.order, left, right))

    def modal(self, formula: Modal) -> Step[int]:
        return done(self._function_of(formula, _key(formula)))

    def atom(self, formula: Compare | Modal) -> int:
        """The function of an atom that has not been seen yet."""
        self.atoms.append(formula)
        return self.variable()

    def variable(self) -> int:
        self._variables += 1
        return self._branch(self._variables - 1, FALSE, TRUE)

    def cases(self, function: int) -> Iterator[dict[int, bool]]:
        """Partial assignments that exclude each other, and together make up the function."""
        stack: list[tuple[int, dict[int, bool]]] = [(function, {})]
        while stack:
            function, assigned = stack.pop()
            if function == TRUE:
                yield assigned
            elif function != FALSE:
                variable, *sides = self._parts(function)
                stack += [(f, assigned | {variable: bool(i)}) for i, f in enumerate(sides)]

    def signs(self, function: int) -> dict[int, set[int]]:
        """For each variable that matters: 1 if it can make the function true, -1 if false."""
        signs: dict[int, set[int]] = {}
        stack, seen = [function], {TRUE, FALSE}
        while stack:
            if (function := stack.pop()) not in seen:
                seen.add(function)
                variable, low, high = self._parts(function)
                changes = {1: self.conjunction([-low, high]), -1: self.conjunction([low, -high])}
                signs.setdefault(variable, set()).update(s for s in changes if changes[s] != FALSE)
                stack += [low, high]
        return signs

    def _shape(self, key: Hashable) -> int:
        return self._shapes.setdefault(key, len(self._shapes))

    def _function_of(self, formula: Compare | Modal, key: Hashable) -> int:
        if key not in self._functions:
            self._functions[key] = self.atom(formula)
        return self._functions[key]

    def _parts(self, function: int) -> tuple[int, int, int]:
        variable, low, high = self._branches[abs(function)]
        return (variable, low, high) if function > 0 else (variable, -low, -high)

    def _branch(self, variable: int, low: int, high: int) -> int:
        if low == high:
            return low
        if high < 0:
            return -self._branch(variable, -low, -high)
        if (branch := (variable, low, high)) not in self._numbers:
            self._numbers[branch] = len(self._branches)
            self._branches.append(branch)
        return self._numbers[branch]

    def _both(self, f: int, g: int) -> Step[int]:
        if FALSE in (f, g) or f == -g:
            return FALSE
        if TRUE in (f, g) or f == g:
            return g if f == TRUE else f
        if (f, g) not in self._conjunctions:
            if len(self._conjunctions) > MOST_BRANCHES:
                raise Undecided("the claim combines too many comparisons")
            # The newest variable is on top, so that adding one to a long chain takes one step.
            (v, *ours), (w, *theirs) = self._parts(f), self._parts(g)
            ours, theirs = ours if v >= w else [f, f], theirs if w >= v else [g, g]
            low = yield self._both(ours[0], theirs[0])
            high = yield self._both(ours[1], theirs[1])
            self._conjunctions[f, g] = self._branch(max(v, w), low, high)
        return self._conjunctions[f, g]


def _key(node: Measure | Modal) -> tuple[object, ...]:
    return type(node), *contents(node).values()
