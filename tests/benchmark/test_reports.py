"""The page and the appendix of a benchmark."""

import numpy as np
import polars as pl

import modalhpo
from tests.benchmark.test_tasks import OPTIONS, table_of
from tests.reports.samples import HOSTILE
from tests.reports.test_pages import Page


def test_the_page_draws_the_ranks_and_the_differences_and_names_stay_text():
    random = np.random.default_rng(0)
    table = table_of(**{name: random.normal(at, 1, 12) for at, name in enumerate(HOSTILE)})
    table = table.with_columns(pl.col("task").replace({"t00": HOSTILE[0], "t01": HOSTILE[3]}))
    result = modalhpo.audit(table, **OPTIONS)
    page = Page(result.to_html())
    assert (
        len(page.charts("Each method's mean rank")) == 1
        and len(page.charts("The difference")) == 10
    )
    assert not {tag for tag, _ in page.elements} & {"script", "a"} and HOSTILE[0] in page.text
    assert "\x1b" not in str(result) + result.explain() + result.to_markdown() + result.to_latex()
    assert r"\input{" not in result.to_latex()


def test_only_a_lead_that_a_tasks_own_runs_establish_is_bold():
    random = np.random.default_rng(0)
    runs = (
        table_of(J=np.array([9, 1.001]) + random.normal(0, 0.1, 2), K=random.normal(1, 0.1, 2))
        for _ in range(8)
    )
    lines = modalhpo.audit(pl.concat(runs), **OPTIONS).to_markdown().splitlines()
    assert ["**" in line for line in lines if line.startswith("| t0")] == [True, False]


def test_failures_and_pairs_with_no_task_in_common_can_be_drawn():
    table = table_of(J=[1, 2, None, None], K=[None, None, 1, 2], L=[0, float("-inf"), 0, 3])
    result = modalhpo.audit(table, **OPTIONS)
    assert "no task in common" in result.explain() and "failed" in result.to_markdown()
    assert len(Page(result.to_html()).charts("The difference")) == 2
