"""Other people's logs, against bests that were computed without these readers."""

import pytest

from tests.logs.made import counts, refusal, table

DEBERTA = {"maximize": "learning_curves.matched"}
HOUSING = {"method": "model", "minimize": "mean_squared_error"}
BESTS = [
    ("opda-deberta/deberta-base_tuning.results.jsonl", DEBERTA, 0.8900662252),
    ("opda-deberta/deberta-v3-base_tuning.results.jsonl", DEBERTA, 0.9065715741),
    (
        "opda-deberta",
        {**DEBERTA, "step": "best"},
        {
            "deberta-base_tuning.results": 0.8911869587,
            "deberta-v3-base_tuning.results": 0.9075904228,
        },
    ),
    (
        "kge-iclr20",
        {"method": "model", "maximize": "metric"},
        {"rescal": 0.363582851, "complex": 0.3548160097, "transe": 0.3185733444},
    ),
    (
        "optuna-db-bank/optuna.db",
        {},
        {
            "xgboost_optimization": 0.9685267426,
            "lightgbm_optimization": 0.9679364623,
            "catboost_optimization": 0.9672969495,
        },
    ),
    (
        "optuna-db-dashboard",
        {"method": "optimizer"},
        {"Adam": 0.946875, "RMSprop": 0.93671875, "SGD": 0.7078125},
    ),
    ("optuna-journal-playground", {}, 1.50690212e-06),
    (
        "optuna-csv-nutribench",
        {"method": "model_name", "minimize": "value"},
        {"distilbert-base-cased": 5.754852724, "bert-base-uncased": 7.344148301},
    ),
    (
        "mlflow-db-bank",
        {"method": "model_type", "maximize": "auc"},
        {"xgboost": 0.9685050413, "lightgbm": 0.9679364623},
    ),
    ("mlflow-mlruns-housing/mlruns", HOUSING, {"RandomForestRegressor": 0.008232986793}),
    ("mlflow-mlruns-housing/mlflow_runs.csv", HOUSING, {"RandomForestRegressor": 0.008232987}),
    (
        "wandb-gnn",
        {"method": "model", "maximize": "best_val_acc", "where": 'dataset == "Cora"'},
        {"gcn_nonorm": 0.8820000291, "gcn": 0.878000021},
    ),
    ("wandb-burns", {"maximize": "accuracy_val"}, 0.9777777778),
    (
        "ray-deepcave/run_3",
        {"method": "optimizer", "maximize": "score"},
        {"rmsprop": 0.003078253175, "adam": 0.00293085245},
    ),
    ("smac2-deepcave/mlp/run_4", {}, 0.03616682142),
    ("sklearn-xgb-neg", {}, -1136.864372),
    ("sklearn-semicolon", {}, 0.9748361457),
    (
        "keras-hyperband",
        {"method": "activation"},
        {"tanh": 0.7278134227, "leaky_relu": 0.7268804908},
    ),
    ("ax-hartmann", {}, -2.960912354),
    ("berts-of-a-feather", {"minimize": "MNLI dev acc."}, 0.83667856),
]


@pytest.mark.parametrize(("path", "options", "expected"), BESTS)
def test_the_best_finished_trial(public_data, path, options, expected):
    bests = {name: best for name, (*_, best) in counts(public_data / path, **options).items()}
    if isinstance(expected, float):
        assert list(bests.values()) == [pytest.approx(expected, rel=1e-9)]
    else:
        assert {name: bests[name] for name in expected} == pytest.approx(expected, rel=1e-9)


def test_what_is_counted_and_set_aside(public_data):
    bank = counts(public_data / "optuna-db-bank")
    assert [trials - failed for trials, failed, _ in bank.values()] == [22, 36, 356]
    assert counts(public_data / "optuna-db-dashboard")["pytorch_simple"][:2] == (100, 75)
    assert table(public_data / "mlflow-db-bank", maximize="auc").set_aside == {"deleted": 77}
    for path, running in (("optuna-journal-playground", 3), ("smac2-deepcave/mlp/run_4", 252)):
        assert table(public_data / path).set_aside == {"still running or waiting": running}
    assert "80 of the 300 continue" in table(public_data / "keras-hyperband").notes[0]
    assert table(public_data / "ax-hartmann").origin.tolist() == [1] * 12 + [2] * 13


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("wandb-chart-snet/wandb_export.csv", "chart export"),
        ("cooper2021/as_published_grid.csv", "two header rows"),
        ("cooper2021/as_published_random.csv", "two header rows"),
    ],
)
def test_what_is_no_trial_table(public_data, path, cause):
    assert cause in refusal(public_data / path, maximize="accuracy")
