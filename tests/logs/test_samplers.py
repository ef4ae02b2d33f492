"""Which Optuna trials are known to be random, when a study changes its sampler."""

from functools import partial

import numpy as np
import optuna
import pytest
from optuna.samplers import GridSampler, NSGAIISampler, QMCSampler, RandomSampler, TPESampler

from modalhpo.logs.trials import Origin
from tests.logs.made import table, with_tpe_marks

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")

LETTERS = {Origin.UNMARKED: "?", Origin.INDEPENDENT: "r", Origin.ADAPTIVE: "a"}
SilentTPE = partial(TPESampler, multivariate=False, seed=0)


def bowl(trial):
    return trial.suggest_float("x", -1, 1) ** 2


def varied(trial):
    if trial.number == 3:
        raise ValueError
    trial.suggest_int("one", 4, 4)
    trial.suggest_categorical("only", ["a"])
    trial.suggest_int("width", 1, 512, log=True)
    trial.suggest_int("depth", 2, 12, step=2)
    trial.suggest_float("dropout", 0, 0.5, step=0.1)
    if trial.suggest_categorical("optimizer", ["sgd", None, 3]) == "sgd":
        trial.suggest_float("momentum", 0, 1)
    return trial.suggest_float("lr", 1e-6, 1, log=True)


def ran(*phases, objective=bowl, storage=None):
    study = optuna.create_study(storage=storage, study_name="s")
    for sampler, trials in phases:
        study.sampler = sampler
        study.optimize(objective, trials, catch=ValueError)
    return study


def origins(source):
    read = table(source, minimize="value")
    return "".join(LETTERS[origin] for origin in read.origin[np.argsort(read.order)])


@pytest.fixture
def stored(tmp_path):
    path = tmp_path / "a.log"
    backend = optuna.storages.journal.JournalFileBackend(str(path))
    return path, optuna.storages.JournalStorage(backend)


@with_tpe_marks
def test_random_trials_after_a_tuner_are_not_the_tuners(stored):
    path, storage = stored
    study = ran((TPESampler(seed=0), 14), (RandomSampler(1), 5), storage=storage)
    tuned = "r" * 10 + "a" * 4
    reopened = optuna.load_study(study_name="s", storage=storage)
    for source in (path, study.trials_dataframe(), reopened):
        assert origins(source) == tuned + "?" * 5
    assert origins(study) == tuned + "r" * 5


@pytest.mark.parametrize("appended", [0, 20])
@pytest.mark.parametrize(
    "later",
    [
        RandomSampler,
        partial(RandomSampler, 1),
        QMCSampler,
        partial(SilentTPE, seed=1, n_startup_trials=99),
    ],
)
def test_a_later_sampler_is_not_believed_for_earlier_trials(later, appended):
    assert origins(ran((SilentTPE(), 30), (later(), appended))) == "?" * (30 + appended)


def test_the_sampler_of_a_loaded_study_is_not_believed(stored):
    ran((SilentTPE(), 14), storage=stored[1])
    for sampler in (RandomSampler(0), QMCSampler(), GridSampler({"x": [0]}), None):
        study = optuna.load_study(study_name="s", storage=stored[1], sampler=sampler)
        assert origins(study) == "?" * 14


def test_a_sampler_that_drew_as_many_for_another_study_is_not_believed():
    sampler = RandomSampler(1)
    ran((sampler, 20))
    assert origins(ran((SilentTPE(), 20), (sampler, 0))) == "?" * 20


def test_a_tuner_between_two_turns_of_one_random_sampler():
    sampler = RandomSampler(1)
    assert origins(ran((sampler, 12), (SilentTPE(), 1), (sampler, 12))) == "?" * 25


@with_tpe_marks
def test_a_random_study_is_not_taken_for_a_later_tuners():
    assert origins(ran((RandomSampler(1), 14), (TPESampler(), 0))) == "?" * 14
    assert origins(ran((RandomSampler(1), 14), (TPESampler(), 2))) == "r" * 10 + "????aa"


@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize(
    ("objective", "trials"), [(bowl, 1), (bowl, 312), (bowl, 313), (varied, 150)]
)
def test_a_random_sampler_draws_its_trials_again(seed, objective, trials):
    assert origins(ran((RandomSampler(seed), trials), objective=objective)) == "r" * trials


def test_reading_leaves_the_sampler_as_it_was():
    study = ran((RandomSampler(0), 5))
    origins(study)
    study.optimize(bowl, 1)
    assert study.trials[5].params == ran((RandomSampler(0), 6)).trials[5].params


def test_an_agreement_that_luck_explains_proves_nothing():
    def coin(trial):
        return trial.suggest_int("a", 0, 1)

    assert "r" not in origins(ran((RandomSampler(0), 3), objective=coin))


@pytest.mark.parametrize("sampler", [partial(RandomSampler, 0), QMCSampler])
def test_a_queued_trial_takes_no_draw(sampler):
    study = ran((sampler(), 3))
    study.enqueue_trial({"x": 0.25})
    study.optimize(bowl, 3)
    assert origins(study) == "rrrarr"


@with_tpe_marks
def test_a_long_start_up_is_known_only_to_its_sampler():
    study = ran((TPESampler(n_startup_trials=13, seed=0), 15))
    assert origins(study) == "r" * 13 + "aa"
    assert origins(study.trials_dataframe()) == "r" * 10 + "???aa"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (QMCSampler, "r" * 17),
        pytest.param(TPESampler, "r" * 14 + "aaa", marks=with_tpe_marks),
        (SilentTPE, "?" * 17),
    ],
)
def test_qmc_answers_only_for_the_points_it_counted(stored, later, expected):
    study = ran((QMCSampler(), 14), (later(), 3), storage=stored[1])
    assert origins(study) == origins(stored[0]) == expected


def test_qmc_may_leave_parameters_to_a_tuner():
    def growing(trial):
        return bowl(trial) + (trial.suggest_float("y", 0, 1) if trial.number else 0)

    sampler = QMCSampler(independent_sampler=SilentTPE(), warn_independent_sampling=False)
    assert origins(ran((sampler, 14), objective=growing)) == "?" * 14


def test_the_first_generation_is_random(stored, tmp_path):
    phases = (NSGAIISampler(population_size=12, seed=0), 15), (RandomSampler(1), 2)
    study = ran(
        *phases, objective=lambda t: bowl(t) + t.suggest_float("y", 0, 1), storage=stored[1]
    )
    study.trials_dataframe().to_csv(tmp_path / "a.csv")
    assert origins(stored[0]) == origins(tmp_path / "a.csv") == "r" * 12 + "aaa??"


@pytest.mark.parametrize("key", ["cma:generation", "gp:relative_params:0"])
def test_the_marks_of_other_tuners(key):
    log = {"number": range(5), "value": range(5), "params_x": range(5)}
    assert origins(log | {f"system_attrs_{key}": [None, 0, None, 1, None]}) == "raaa?"


def pruning(when, report):
    def objective(trial):
        score = bowl(trial)
        if report:
            trial.report(report(score), 0)
        if when(trial, score):
            raise optuna.TrialPruned
        return score

    return objective


@pytest.mark.parametrize("report", [None, lambda score: float("nan")])
def test_an_objective_that_gives_up_is_no_pruner(stored, report):
    objective = pruning(lambda trial, score: score > 0.6, report)
    study = ran((RandomSampler(0), 40), objective=objective, storage=stored[1])
    assert origins(study) == "r" * 40
    assert origins(stored[0]) == origins(study.trials_dataframe()) == "?" * 40
    assert table(study).score.missing.sum() == sum(t.state.name == "PRUNED" for t in study.trials)


@pytest.mark.parametrize(
    ("when", "report"),
    [
        (lambda trial, score: trial.should_prune(), float),
        (lambda trial, score: trial.number and score > 20 * trial.study.best_value, None),
    ],
)
def test_trials_that_were_judged_by_others_are_not_independent(when, report):
    assert origins(ran((RandomSampler(8), 150), objective=pruning(when, report))) == "a" * 150


@pytest.mark.parametrize(
    ("starts", "took", "opening"),
    [
        (range(10), 0.9, "r"),
        ([0, 0.02, 0.01, 1, 1.01, 1.02, 2, 2.01, 2.02, 3], 0.9, "r"),
        ([40, 7, 52, 3, 19, 33, 8, 57, 21, 2], 0.9, "a"),
        ([2, 3, 7, 8, 19, 21, 33, 40, 52, 57], 0.9, "a"),
        (np.arange(10) / 1000, 0, "a"),
    ],
)
def test_the_best_trials_of_a_pilot_are_no_random_start(starts, took, opening):
    start = np.r_[starts, 100:110]
    log = {"number": range(20), "value": range(20), "params_x": range(20)}
    log |= {"datetime_start": start, "duration": np.repeat([took, 0.9], 10)}
    log["system_attrs_tpe:relative_params:0"] = [None] * 10 + ["{}"] * 10
    assert origins(log) == opening * 10 + "a" * 10


def test_skipping_a_repeated_configuration_is_no_pruner():
    seen = set()

    def objective(trial):
        if (x := trial.suggest_int("x", 1, 30)) in seen:
            raise optuna.TrialPruned
        seen.add(x)
        return x

    assert origins(ran((RandomSampler(0), 80), objective=objective)) == "r" * 80
