"""From version 3, MLflow ties a metric's points to a logged model and to a data set."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from modalhpo.logs.tools.mlflow_records import Subject, TrackedRun


@dataclass(slots=True)
class LoggedModel:
    name: str
    run: str | None
    """The one that logged it."""
    deleted: bool
    params: dict[str, str] = field(default_factory=dict)


def untangled(
    runs: Mapping[str, TrackedRun], models: Mapping[str, LoggedModel], set_aside: Counter[str]
) -> list[TrackedRun]:
    """One run for each model that was trained, with one name for each metric on each data set."""
    kept = [run for run in runs.values() if not _hands_back(run, runs, models)]
    if len(kept) < len(runs):
        set_aside["that only evaluate another run's model"] += len(runs) - len(kept)
    logged = defaultdict(list)
    for key, model in models.items():
        logged[model.run].append(key)
    trials = [trial for run in kept for trial in _by_model(run, logged[run.id], models)]
    experiments = defaultdict(list)
    for trial in trials:
        if trial.status != "DELETED":
            experiments[trial.experiment].append(trial)
    for live in experiments.values():
        _name_data_sets(live)
    return trials


def _hands_back(
    run: TrackedRun, runs: Mapping[str, TrackedRun], models: Mapping[str, LoggedModel]
) -> bool:
    """A run that sets nothing, and scores the models of others, gives them those scores."""
    tied = [(key, subject) for key, subject in run.points if subject.model]
    owners = [runs.get(models[s.model].run or "") if s.model in models else None for _, s in tied]
    if run.params or run.status == "DELETED" or not tied:
        return False
    if any(owner is None or owner is run for owner in owners):
        return False
    for series, owner in zip(tied, filter(None, owners), strict=True):
        owner.points.setdefault(series, []).extend(run.points[series])
    return True


def _by_model(
    run: TrackedRun, logged: Sequence[str], models: Mapping[str, LoggedModel]
) -> Iterator[TrackedRun]:
    """Models scored at different steps are checkpoints. At the same step, they are rivals."""
    yield run
    scored = (subject.model for _, subject in run.points)
    own = [key for key in dict.fromkeys([*logged, *scored]) if key in models]
    # Autologging gives the run its parameters, and may log one search as two models.
    if not own or "mlflow.autologging" in run.tags:
        return
    uses = Counter(
        (key, subject.data_set, step)
        for (key, subject), points in run.points.items()
        if subject.model
        for step in {point[0] for point in points}
    )
    if max(uses.values(), default=0) < 2:
        values = defaultdict(set)
        for name, value in (pair for key in own for pair in models[key].params.items()):
            values[name].add(value)
        run.params = {name: v.pop() for name, v in values.items() if len(v) == 1} | run.params
        return
    children = {
        key: replace(
            run,
            id=key,
            name=models[key].name,
            status="DELETED" if models[key].deleted else run.status,
            end=None,
            params=models[key].params,
            tags={"mlflow.parentRunId": run.id},
            points={},
        )
        for key in own
    }
    for series in [series for series in run.points if series[1].model in children]:
        children[series[1].model].points[series] = run.points.pop(series)
    yield from children.values()


def _name_data_sets(runs: Sequence[TrackedRun]) -> None:
    """Where a run has a metric on several data sets, it becomes `accuracy.test` and the like."""
    mixed, names = set(), defaultdict(set)
    for run in runs:
        measured = {(key, subject.data_set, subject.digest) for key, subject in run.points}
        mixed |= {key for key, count in Counter(m[0] for m in measured).items() if count > 1}
        for key, name, _ in measured:
            names[key].add(name)
    for run in runs:
        varying = {s.data_set for k, s in run.points if k not in mixed and len(names[k] - {""}) > 1}
        run.data_set = ", ".join(sorted(varying - {""})) or None
        digests = defaultdict(set)
        for key, subject in run.points:
            digests[key, subject.data_set].add(subject.digest)
        run.points = {
            (_name(key, s, len(digests[key, s.data_set]) > 1) if key in mixed else key, s): points
            for (key, s), points in run.points.items()
        }


def _name(key: str, subject: Subject, has_namesake: bool) -> str:
    """Unless told otherwise, MLflow calls every data set "dataset"."""
    return ".".join(filter(None, [key, subject.data_set, subject.digest * has_namesake]))
