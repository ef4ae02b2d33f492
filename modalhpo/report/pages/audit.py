"""An audit as a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.base.text import listed
from modalhpo.report.audit import advice, figures, ranking, sentences
from modalhpo.report.audit.screen import details
from modalhpo.report.pages import curves
from modalhpo.report.pages.drawing import COLOURS, Picture, house_style
from modalhpo.report.pages.layout import as_title, render
from modalhpo.report.pages.scores import Scores

# These keep a page quick to make and small enough to send. It says what they leave out.
_MOST_CHARTED_PAIRS = 15
_MOST_PAIRS = 300
_MOST_METHODS = 20
_MOST_PARAMS = 40


@dataclass(frozen=True)
class _Panels:
    method: str
    picture: Picture | None
    pair: Pair | None
    """The one whose flip is drawn."""
    rival: str | None
    left_out: int


@dataclass(frozen=True)
class _PairSection:
    anchor: str
    pair: Pair
    chances: Picture | None
    flip: _Panels | None


def as_html(audit: AuditFacts, whole: bool) -> str:
    methods = audit.ranking
    pairs = _neighbours_first(audit.pairs, methods)
    with house_style():
        painter = _Painter(audit, methods)
        sections = [painter.section(at, pair) for at, pair in enumerate(pairs[:_MOST_PAIRS])]
        panels = [painter.overview(method) for method in methods[:_MOST_METHODS]]
    tally = Counter(pair.verdict for pair in audit.pairs)
    return render(
        "audit",
        whole,
        audit=audit,
        methods=methods,
        conclusion=_conclusion(audit),
        sections=sections,
        panels=panels,
        as_dots=painter.scores.as_dots,
        cells=_cells(pairs),
        tally=listed(f"{count:,} {verdict}" for verdict, count in tally.most_common()),
        advice=advice,
        details=details,
        figures=figures,
        ranking=ranking,
        sentences=sentences,
    )


def _conclusion(audit: AuditFacts) -> tuple[str, str]:
    """The whole audit in one sentence, and the verdict whose colour it takes."""
    if len(audit.pairs) == 1:
        (pair,) = audit.pairs
        return as_title(sentences.headline(pair), pair.leader), pair.verdict
    if met := ranking.claims_met(audit):
        return met, ranking.tone(audit)
    verdict, text = ranking.conclusion(audit)
    return text, verdict


def _neighbours_first(pairs: Sequence[Pair], methods: Sequence[str]) -> list[Pair]:
    place = {name: at for at, name in enumerate(methods)}

    def distance(pair: Pair) -> tuple[int, int]:
        first, second = sorted((place[pair.leader], place[pair.other]))
        return second - first, first

    return sorted(pairs, key=distance)


def _cells(pairs: Sequence[Pair]) -> dict[tuple[str, str], list[tuple[Pair, str | None]]]:
    """Claims with different margins put one pair in its cell more than once."""
    cells: dict[tuple[str, str], list[tuple[Pair, str | None]]] = {}
    for at, pair in enumerate(pairs):
        anchor = f"pair-{at}" if at < _MOST_PAIRS else None
        cells.setdefault((pair.leader, pair.other), []).append((pair, anchor))
    return cells


class _Painter:
    def __init__(self, audit: AuditFacts, methods: Sequence[str]) -> None:
        self.audit, self.scores = audit, Scores(audit, methods[:_MOST_METHODS])
        self.colours = {name: COLOURS[at % len(COLOURS)] for at, name in enumerate(methods)}

    def section(self, at: int, pair: Pair) -> _PairSection:
        if at >= _MOST_CHARTED_PAIRS:
            return _PairSection(f"pair-{at}", pair, None, None)
        ours, theirs = self.colours[pair.leader], self.colours[pair.other]
        chances = curves.chances(pair, (ours, theirs) if ours != theirs else COLOURS[:2])
        flip = None
        if pair.flip and len(self.audit.pairs) > 1:
            flip = self._panels(pair.flip.method, list(pair.flip.box), pair)
        return _PairSection(f"pair-{at}", pair, chances, flip)

    def overview(self, method: str) -> _Panels:
        """With the largest of the boxes that narrow this method."""
        flips = [p for p in self.audit.pairs if p.flip and p.flip.method == method]
        pair = max(flips, key=lambda p: p.flip.keeps if p.flip else 0, default=None)
        return self._panels(method, list(self.audit.searches[method].ranges), pair)

    def _panels(self, method: str, params: list[str], pair: Pair | None) -> _Panels:
        box = pair.flip.box if pair and pair.flip else {}
        against = self.audit.pairs[0] if len(self.audit.pairs) == 1 else pair
        rival = None
        if against is not None:
            rival = against.other if method == against.leader else against.leader
        shown = params
        if len(params) > _MOST_PARAMS:
            shown = sorted(params, key=lambda param: param not in box)[:_MOST_PARAMS]
        picture = None
        if shown:
            picture = self.scores.picture(method, shown, self.colours[method], box, rival)
        return _Panels(method, picture, pair, rival, len(params) - len(shown))
