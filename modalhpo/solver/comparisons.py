"""Which comparisons a prover can read as arithmetic, and texts as the numbers that it needs."""

from collections.abc import Sequence
from fractions import Fraction

from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression
from modalhpo.logic.numbers import Exact

VALUES_NOTE = "Each variable is taken to have a finite value in every world."


class Comparisons:
    def __init__(self, nodes: Sequence[Expression]) -> None:
        comparisons = [node for node in nodes if isinstance(node, f.Compare | f.Beats)]
        self.texts = sorted({node.value for node in nodes if isinstance(node, f.Text)})
        self._codes = {text: Fraction(code) for code, text in enumerate(self.texts)}
        self.wordy = {
            side.name
            for sides in map(f.children, comparisons)
            for side in sides
            if isinstance(side, f.Variable) and any(isinstance(s, f.Text) for s in sides)
        }
        """The variables that hold text."""
        self.unread = dict.fromkeys(node for node in comparisons if not self._is_readable(node))
        """A proof may take these as bare propositions, but a model need not exist for that."""

    def code(self, text: str) -> f.Number:
        return f.Number(self._codes[text])

    def decoded(self, name: str, value: Exact) -> Exact | str:
        if name not in self.wordy:
            return value
        if value in range(len(self.texts)):
            return self.texts[int(value)]
        other = f"other {value}"
        while other in self._codes:
            other += "'"
        return other

    def obstacle(self) -> str | None:
        for node in self.unread:
            return (
                f"neither a proof nor a countermodel was found: {written(node, 60)} is beyond the "
                "prover, which takes it as a bare proposition"
            )
        return None

    def _is_readable(self, node: f.Compare | f.Beats) -> bool:
        if isinstance(node, f.Beats):
            return False
        if node.order in ("==", "!=") and all(map(self._is_word, (node.left, node.right))):
            return True
        return not any(
            isinstance(part, f.Best | f.Share) or self._is_word(part) or _may_divide_by_zero(part)
            for part in f.walk(node, stop_at=(f.Cost, f.Share))
        )

    def _is_word(self, node: Expression) -> bool:
        return isinstance(node, f.Text) or (
            isinstance(node, f.Variable) and node.name in self.wordy
        )


def _may_divide_by_zero(node: Expression) -> bool:
    if not isinstance(node, f.Arithmetic) or node.operator != "/":
        return False
    return not isinstance(node.right, f.Number) or node.right.value == 0
