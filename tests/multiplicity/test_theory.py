"""The shipped theory of ties, against its log read directly."""

import json
from pathlib import Path

import polars as pl

THEORIES = Path(__file__).parents[2] / "theories"


def test_the_theory_names_a_breaker_and_the_best_behaved_tie(cli):
    log = pl.read_csv(THEORIES / "shortcut.csv").with_row_index("row", 2).filter(training="plain")
    ties = log.filter(pl.col("validation") >= pl.col("validation").max() - 0.02)
    ran = cli("check", THEORIES / "underspecification.mhpo")
    assert ran.exit_code == 0
    broken, picked = ran.stdout.split("nothing_is_picked")
    assert any(
        f"`deployment` is {score}." in broken for score in ties["deployment"] if score <= 0.75
    )
    assert f"row {ties.sort('behaviour')['row'][-1]} " in picked


def test_tied_berts_differ_on_hans(cli, public_data, tmp_path):
    (path,) = (public_data / "berts-of-a-feather").glob("*.csv")
    (tmp_path / "berts.mhpo").write_text(f"""
        table berts = "{path}" {{
          maximize `MNLI dev acc.`  params none
          where Run != "Minimum" and Run != "Maximum" and Run != "Mean"
            and Run != "Standard deviation"
        }}
        model runs from berts {{ relation tied = within 0.002 of best }}
        check nine_of_fourteen on runs: share[tied](`Overall accuracy` > 0.58) == 9/14
    """)
    ran = cli("check", tmp_path / "berts.mhpo", "--json")
    assert json.loads(ran.stdout)["results"][0]["verdict"] == "holds"
