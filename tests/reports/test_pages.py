import base64
import io
import math
import re
import warnings

import matplotlib
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import modalhpo
from modalhpo.base.text import printable
from modalhpo.checking.findings import Sketch
from modalhpo.report.pages import audit as audit_page
from modalhpo.report.pages import drawing, scores, worlds
from tests.reports.samples import (
    DIGITS,
    DIGITS_FLAGS,
    HOSTILE,
    Page,
    audited,
    labels,
    log,
    predictions,
    retrained,
)

KRIPKE = DIGITS.parents[1] / "tests" / "cases" / "kripke.mhpo"


def test_the_page_leads_with_the_verdict_and_changes_no_output(cli, tmp_path):
    plain = cli("audit", *DIGITS_FLAGS, "--claim", "SGD beats Adam")
    paged = cli("audit", *DIGITS_FLAGS, "--claim", "SGD beats Adam", "--html", tmp_path / "a.html")
    assert (paged.exit_code, paged.stdout) == (1, plain.stdout)
    page = Page((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert page.headline.startswith("Adam beats SGD with 5 trials each")
    assert 'The claim "SGD beats Adam" is not met' in page.text
    chances, adam, sgd = map(labels, page.charts())
    assert {"Adam wins", "SGD wins"} <= set(chances)
    assert "lr (log)" in adam and "momentum" not in adam and "momentum" in sgd


def _across(chart, style):
    """The left and right ends of the first shape with this style."""
    shape = next(p for p in chart.findall(".//{*}path") if style in p.get("style", ""))
    numbers = [float(number) for number in re.findall(r"-?[\d.]+", shape.get("d"))]
    return min(numbers[::2]), max(numbers[::2])


def test_the_box_is_drawn_where_the_flip_says():
    rows = [("J", x, x / 10) for x in range(11)] + [("K", x, 0.65) for x in range(11)]
    audit = audited(pl.DataFrame(rows, ["method", "x", "score"], orient="row"))
    assert audit.pairs[0].flip.box == {"x": (0, 6)}
    page = Page(audit.to_html())
    (flipped,), (whole,) = page.charts("score of J"), page.charts("score of K")
    (left, right), (start, end) = _across(flipped, "#fff7e0"), _across(flipped, "url(#h")
    assert left == start and (right - left) / (end - start) == pytest.approx(0.6, abs=0.01)
    with pytest.raises(StopIteration):
        _across(whole, "#fff7e0")


def test_a_large_log_is_shaded_and_loses_no_trial(monkeypatch):
    monkeypatch.setattr(scores, "_MOST_DOTS", 0)
    rows = [("J", 0, 0.0)] * 500 + [("J", 1, 1.0), ("J", 2, None), ("K", 0, 0.5), ("K", 2, 0.5)]
    page = Page(audited(pl.DataFrame(rows, ["method", "x", "score"], orient="row")).to_html())
    (uri,) = (
        value
        for value in page.charts("score of J")[0].find(".//{*}image").attrib.values()
        if value.startswith("data:")
    )
    shades = np.array(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))))[..., 3]
    rows, columns = np.nonzero(shades)
    crowd, best, failed = np.argsort(columns)
    assert len(rows) == 3 and rows[best] < rows[crowd] < rows[failed]
    assert shades[rows[crowd], columns[crowd]] > shades[rows[best], columns[best]]


def test_the_page_is_the_same_in_any_row_order_and_under_any_plot_settings():
    frame = log(["J", "K"]).with_columns(depth=(pl.col("depth") > 0.5).cast(pl.String) + "!")
    first = audited(frame).to_html()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert audited(frame.reverse()).to_html() == first
        assert matplotlib.rcParams["font.size"] == 30


def test_many_methods_have_an_order_and_a_link_to_each_pair(monkeypatch):
    monkeypatch.setattr(audit_page, "_MOST_CHARTED_PAIRS", 2)
    monkeypatch.setattr(audit_page, "_MOST_METHODS", 3)
    monkeypatch.setattr(audit_page, "_MOST_PARAMS", 1)
    page = Page(audited(log(list("ABCD"), trials=100, step=2)).to_html())
    assert page.headline == "D beats every other method with 1 trial each."
    assert re.search(r"(?s)Against D.*D.*C.*loses, defended.*B.*loses.*A.*loses", page.text)
    links = [a["href"] for tag, a in page.elements if tag == "a"]
    assert sorted(links) == sorted(f"#{a['id']}" for _, a in page.elements if "id" in a)
    assert len(links) == 6 and len(page.charts("The chance")) == 2
    assert "the last 1 method" in page.text and "1 more parameter" in page.text


@pytest.mark.parametrize(
    ("step", "claims", "headline"),
    [
        (0, None, "No method is shown to beat all the others."),
        (2, ["C beats A", "A beats B"], "1 of 2 claims is met."),
    ],
)
def test_the_headline_claims_no_more_than_was_shown(step, claims, headline):
    audit = audited(
        log(list("ABC"), trials=100, params=(), step=step), claim=claims, about="configurations"
    )
    assert Page(audit.to_html()).headline == headline


EXTREMES = st.sampled_from([None, 0.0, 1.0, 1 + 2e-16, -3.5, 5e-324, 1e-300, 1.7e308, -1.7e308])


@settings(max_examples=20)
@given(st.lists(st.tuples(EXTREMES, EXTREMES | st.just(math.inf)), min_size=1, max_size=5))
def test_any_numbers_can_be_drawn(trials):
    rows = [("J", 1.0, 1.0), *(("K", *trial) for trial in trials)]
    audit = audited(
        pl.DataFrame(rows, ["method", "x", "score"], orient="row"), failed="not score <= inf"
    )
    with warnings.catch_warnings(), drawing.house_style():
        warnings.simplefilter("error", RuntimeWarning)
        painter = scores.Scores(audit, ["J", "K"])
        picture = painter.picture("K", ["x"], "#000000", {}, "J")
    assert "nan" not in re.sub("base64,[^%]*(%0A[^%]*)*", "", picture.uri.replace(" ", ""))
    ranks, heights = audit.table.rank, painter.heights
    assert np.array_equal(np.isnan(heights), ranks == 0)
    by_rank = heights[np.argsort(ranks)][np.sort(ranks) > 0]
    assert (np.diff(by_rank) >= 0).all() and by_rank[0] >= -1e-9 and by_rank[-1] <= 1


def test_a_counterexample_is_drawn(cli, tmp_path):
    assert cli("check", KRIPKE, "--html", tmp_path / "c.html").exit_code == 0
    page, report = Page((tmp_path / "c.html").read_text(encoding="utf-8")), modalhpo.check(KRIPKE)
    assert page.headline == f"{len(report.results)} statements, as expected."
    (chart,) = page.charts("to not_common")
    assert {"both", "only_a", "neither", "ann", "bob"} <= set(labels(chart))
    assert all(line in page.text for result in report.results for line in result.story)


def test_a_large_counterexample_keeps_the_nearest_worlds():
    names = [f"w{at}" for at in range(30)]
    arrows = tuple((a, b, "r") for a, b in zip(names, names[1:] + names[:1], strict=True))
    with drawing.house_style():
        picture = worlds.graph(Sketch(dict.fromkeys(names, ""), arrows, "w25"))
    (chart,) = Page(f'<img alt="" src="{picture.uri}">').charts()
    assert set(labels(chart)) == {"r", *(names[25:] + names)[: worlds.MOST_WORLDS]}


def test_self_consistency_is_drawn_for_each_group(cli, tmp_path):
    predictions().write_csv(tmp_path / "p.csv")
    flags = "--model model --individual person --prediction guess --group group"
    cli("multiplicity", tmp_path / "p.csv", *flags.split(), "--html", tmp_path / "m.html")
    page = Page((tmp_path / "m.html").read_text(encoding="utf-8"))
    assert f"{retrained(predictions()).overall.consistency.mean:.1%}" in page.headline
    assert {"everybody", "old", "young"} <= set(labels(*page.charts()))
    numbers = Page(retrained(predictions(), regression=True).to_html())
    assert not numbers.charts() and "mean variance" in numbers.text


def test_names_stay_text_in_an_audit():
    frame = log(HOSTILE[:3], params=HOSTILE[3:]).rename({"score": HOSTILE[1]})
    page = Page(audited(frame).to_html())
    assert page.tags == Page(audited(log(list("ABC"))).to_html()).tags
    assert all(printable(name) in page.text for name in HOSTILE)
    assert page.text.replace("\n", "").isprintable()
    drawn = {text for chart in page.charts() for text in labels(chart)}
    assert f"{drawing.label(HOSTILE[1], 24)} wins" in drawn
    assert any(text.startswith("{{7*7}} \\x1b") for text in drawn)


def test_names_stay_text_in_groups_and_worlds(tmp_path):
    page = Page(retrained(predictions(HOSTILE)).to_html())
    assert "script" not in page.tags and all(printable(name) in page.text for name in HOSTILE)
    assert {drawing.label(name, 24) for name in HOSTILE} <= set(labels(*page.charts()))
    name = r"<script>$\x{$&"
    theory = tmp_path / "<i>.mhpo"
    theory.write_text(f"model m {{ world `{name}` {{ p = false }} }} check `{name}` on m: p")
    page = Page(modalhpo.check(theory).to_html())
    assert not page.tags & {"script", "i"} and name in page.text
    assert name in labels(*page.charts())


def test_a_page_replaces_a_page_but_no_log(cli, tmp_path):
    path, page = tmp_path / "log.csv", tmp_path / "page"
    log(["J", "K"], params=()).write_csv(path)
    before, flags = path.read_bytes(), ["--method=method", "--maximize=score", "--params=none"]
    refused = cli("audit", path, *flags, "--html", path)
    assert refused.exit_code == 2 and "would write over" in refused.stderr
    assert path.read_bytes() == before
    assert [cli("audit", path, *flags, "--html", page).exit_code for _ in range(2)] == [0, 0]
    assert cli("audit", path, *flags, "--html", tmp_path).exit_code == 2
