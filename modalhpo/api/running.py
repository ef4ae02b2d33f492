"""`modalhpo.run_defended`, and the same for the scripts of `modalhpo run`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from modalhpo.analyses.plan import read_demands
from modalhpo.api.display import Printed, frame_of
from modalhpo.api.plan import Plan
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.errors import InputError
from modalhpo.base.files import THEORY, FilePath, require_replaceable, write_text
from modalhpo.language.theory import Demon
from modalhpo.report.defended_runs import as_text
from modalhpo.report.progress import showing_progress, working_on_trial
from modalhpo.runner import conclusions
from modalhpo.runner.design import RunDesign, read_groups
from modalhpo.runner.fixed import FixedDesign, fixed_design
from modalhpo.runner.stopping import certify, read_sequential

if TYPE_CHECKING:
    import polars as pl
    from optuna import Trial
    from optuna.storages import BaseStorage

Seeded: TypeAlias = Callable[[int], Any] | Mapping[str, Callable[[int], Any] | None] | None
_NO_OPTUNA = "running a comparison needs Optuna: pip install optuna"


class DefendedRun(Printed, conclusions.RunFacts):
    """What a run showed. It is true if a pair is settled and every claim is met."""

    def __str__(self) -> str:
        return as_text(self)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each pair of methods."""
        words = dict.fromkeys(("leader", "other", "verdict", "reason", "about"), str)
        counts = dict.fromkeys(("groups", "wins", "losses", "close", "forfeits"), int)
        return frame_of(self.to_dict()["pairs"], **words, margin=float, **counts)


def run_defended(
    objectives: "Mapping[str, Callable[[Trial], float]]",
    *,
    direction: Literal["maximize", "minimize"],
    trials: int = 1,
    sampler: Seeded = None,
    pruner: Seeded = None,
    margin: Amount = 0,
    claim: str | Sequence[str] | None = None,
    overlap: Share | None = None,
    budget: Amount | None = None,
    max_groups: int | None = None,
    ratio: Amount | None = None,
    demon: Demon | None = None,
    chance: Share | None = None,
    power: Share | None = None,
    seed: int | None = None,
    storage: "str | BaseStorage | None" = None,
    study_name: str = "defended",
    workers: int = 1,
    catch: type[Exception] | Sequence[type[Exception]] = (),
    patience: float = 60,
    progress: bool | Callable[[int, int], None] = True,
    emit_theory: FilePath | None = None,
    certificates: FilePath | None = None,
) -> DefendedRun:
    """Runs groups of trials until one method is shown to win, or cannot be any more.

    Args:
        objectives: An Optuna objective for each method, by name. It should seed its training with
            `trial.user_attrs["seed"]`.
        direction: Whether higher or lower scores are better.
        trials: The trials that each method gets in one group.
        sampler: A function from a seed to an Optuna sampler, or one for each method. Each group is
            then a whole study. Without it, trials are random.
        pruner: The same for a pruner.
        margin: A win must be by more than this. With it, methods can be shown to be alike.
        claim: Makes the result false unless this is defended, as for `audit`.
        overlap: As for `audit`. The default is "90%".
        budget: As for `audit`, with the default "20x". With `ratio`, it is in trials.
        max_groups: The run ends after so many groups at the latest. The default is 100.
        ratio: Fixes the number of groups in advance, as `plan` does.
        demon: With `ratio`, as for `plan`.
        chance: With `ratio`, as for `plan`.
        power: With `ratio`, as for `plan`.
        seed: Seeds the whole run.
        storage: An Optuna storage or its URL. The same call then resumes the run, or joins it.
        study_name: Tells this run from others in the storage.
        workers: How many threads run trials.
        catch: Exceptions that count as a failed trial, as NaN does.
        patience: A trial whose process is silent for so many seconds is run again.
        progress: Whether to show a bar; or a function of the trials done and the most to do.
        emit_theory: A file for the theory that proves the stopping rule.
        certificates: A folder for its SMT-LIB files.
    """
    if find_spec("optuna") is None:
        raise ModuleNotFoundError(_NO_OPTUNA, name="optuna")
    from modalhpo.runner.running import WorkerSettings, run, sequential_planner
    from modalhpo.runner.tuners import read_tuners

    groups = read_groups(objectives, direction, trials, margin, seed)
    tuners = read_tuners(groups.methods, sampler, pruner)
    tuned = {method: tuner.name for method, tuner in tuners.items() if tuner}
    if ratio is None:
        _refuse("needs a ratio", demon=demon, chance=chance, power=power)
        asked = read_sequential(
            groups,
            "90%" if overlap is None else overlap,
            "20x" if budget is None else budget,
            100 if max_groups is None else max_groups,
            tuned,
        )
        planner = sequential_planner(asked, study_name)
    else:
        tuning = {"a sampler or a pruner": tuned or None}
        _refuse("does not go with a ratio", overlap=overlap, max_groups=max_groups, **tuning)
        if budget is None:
            raise InputError("bad-option", "a ratio needs a budget, in trials")
        demands = read_demands(2 * groups.trials, ratio, budget, demon or "reruns", chance, power)

        def planner(stored: object, earlier: int, /) -> RunDesign:
            return fixed_design(groups, demands, stored)

    if emit_theory is not None:
        require_replaceable(emit_theory, THEORY)
    claims = conclusions.read_claims(claim, groups)
    settings = WorkerSettings(
        catch, patience, workers, progress if callable(progress) else working_on_trial
    )
    on_plan = partial(write_proof, theory=emit_theory, certificates=certificates)
    with showing_progress(bool(progress) and not callable(progress)):
        found = run(
            groups, planner, objectives, tuners, storage, study_name, claims, settings, on_plan
        )
    if isinstance(design := found.design, FixedDesign):
        design = replace(design, plan=Plan.of(design.plan))
    return DefendedRun.of(found, design=design)


def run_file(file: FilePath, **given: Any) -> DefendedRun:
    """Keywords that are not None replace those of the file."""
    if find_spec("optuna") is None:
        raise InputError("no-optuna", _NO_OPTUNA)
    from modalhpo.runner.run_file import read_run_file

    stated = {key: value for key, value in given.items() if value is not None}
    return run_defended(**read_run_file(Path(file)) | stated)


def write_proof(design: RunDesign, theory: FilePath | None, certificates: FilePath | None) -> None:
    if theory is not None:
        require_replaceable(theory, THEORY)
        write_text(theory, design.theory)
    if certificates is not None:
        certify(design.theory, certificates)


def _refuse(why: str, **options: object) -> None:
    for option, value in options.items():
        if value is not None:
            raise InputError("bad-option", f"{option} {why}")
