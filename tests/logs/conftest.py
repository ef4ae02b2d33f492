import math

import optuna
import pytest

optuna.logging.set_verbosity(optuna.logging.ERROR)


def run_mixed_study(storage):
    """Five finished trials, one of them infinite; then one pruned, one failed and one running."""
    study = optuna.create_study(
        study_name="mixed",
        storage=storage,
        direction="maximize",
        sampler=optuna.samplers.RandomSampler(0),
    )
    for score in (0.5, 0.7, -math.inf, 0.6, 0.4, "PRUNED", "FAIL", None):
        trial = study.ask()
        trial.suggest_categorical("batch", [128, 16, 64])
        if trial.suggest_categorical("optimizer", ["sgd", "adam"]) == "sgd":
            trial.suggest_float("momentum", 0, 1)
        trial.set_user_attr("test", trial.number / 10)
        trial.report(0.99, 1)
        if isinstance(score, float):
            study.tell(trial, score)
        elif score:
            study.tell(trial, state=optuna.trial.TrialState[score])
    return study


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """The same Optuna study in each of its forms."""
    folder = tmp_path_factory.mktemp("optuna")
    journal = optuna.storages.journal.JournalFileBackend(str(folder / "mixed.log"))
    run_mixed_study(optuna.storages.JournalStorage(journal))
    run_mixed_study(f"sqlite:///{folder}/mixed.db")
    study = run_mixed_study(None)
    study.trials_dataframe().sort_values("value").to_csv(folder / "mixed.csv")
    files = {kind: folder / f"mixed.{kind}" for kind in ("log", "db", "csv")}
    return files | {"study": study, "frame": study.trials_dataframe()}
