"""What is particular to each tool that writes a folder for each run."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from modalhpo.logs.records import Curve
from modalhpo.logs.runs import naming, yaml_text
from modalhpo.logs.runs.naming import Role
from modalhpo.logs.runs.run import Run, RunFile
from modalhpo.logs.runs.tree import Folder
from modalhpo.logs.runs.values import Values, flattened

TRAINER, LIGHTNING, HYDRA = "Hugging Face Trainer", "Lightning", "Hydra"
WANDB, TENSORBOARD = "Weights & Biases", "TensorBoard"
STATE, SUMMARY, EVENTS = "trainer_state.json", "wandb-summary.json", "events"
MARKS = {STATE: TRAINER, "hparams.yaml": LIGHTNING, SUMMARY: WANDB}
"""The files that show which tool wrote a folder."""
WANDB_RUN = re.compile(r"(offline-|dry)?run-(\d{8})_(\d{6})-(.+)")
_WANDB_FILES = {
    "config.yaml": Role.SETTINGS,
    SUMMARY: Role.RESULTS,
    "wandb-history.jsonl": Role.RESULTS,
}
_REFERENCE = re.compile(r"\$\{([\w.]+)\}")
_UNTUNED = re.compile(r"BasicSweeper|RandomSampler|GridSampler|QMCSampler|RandomSearch|'random'")


@dataclass(slots=True)
class Contents:
    """What a file, or a series of them, says about its run."""

    settings: Values = field(default_factory=dict)
    results: Values = field(default_factory=dict)
    is_adaptive: bool = False
    step: float = 0
    """How far the Trainer had come."""
    unfinished: frozenset[str] = frozenset()
    """The metrics that it last logged before that."""


def hydra_files(folder: Folder) -> list[RunFile]:
    """Of a `.hydra` folder. Without `hydra.yaml`, only the overrides tell the groups' choices."""
    names = ("config.yaml", "hydra.yaml" if "hydra.yaml" in folder.files else "overrides.yaml")
    return [
        RunFile(os.path.join(folder.path, name), f".hydra/{name}", Role.SETTINGS)
        for name in names
        if name in folder.files
    ]


def wandb_run(folder: Folder, place: tuple[str, ...]) -> Run | None:
    """Its other files are copies of code, media and the like."""
    saved = next((inner for inner in folder.folders if inner.name == "files"), folder)
    named = WANDB_RUN.fullmatch(folder.name)
    if SUMMARY not in saved.files and "wandb-metadata.json" not in saved.files:
        has_log = any(name.endswith(".wandb") for name in folder.files)
        if not (named and (has_log or saved is not folder)):
            return None
    started = int(named[2] + named[3]) if named else None
    files = [
        RunFile(os.path.join(saved.path, name), f"wandb/{name}", role, step=started or 0)
        for name, role in _WANDB_FILES.items()
        if name in saved.files
    ]
    return Run(place, files, WANDB, started=started)


def _trainer_state(state: Any) -> Contents:
    """The training arguments are in a pickle, so these few must stand for them."""
    history, step = state["log_history"], state.get("global_step") or 0
    results: Values = defaultdict(Curve)
    logged_at = {}
    for row in history:
        for name, value in row.items():
            if type(value) in (int, float):
                results[name].append(value)
                logged_at[name] = row.get("step", step)
    settings = {name: state.get(name) for name in ("train_batch_size", "num_train_epochs")}
    if searched := state.get("trial_params"):
        settings |= searched
    elif rates := results.get("learning_rate"):
        settings["peak_learning_rate"] = max(rates)
    for name in settings.keys() & results.keys():  # the logged rate is the scheduled one
        del results[name]
    results |= flattened({key: state.get(key) for key in ("best_metric", "global_step")}, "", True)
    unfinished = frozenset(name for name, at in logged_at.items() if at < step)
    return Contents(flattened(settings, "", False), dict(results), step=step, unfinished=unfinished)


def _model_config(config: Any) -> Contents:
    if isinstance(config, dict):
        config = {key: v for key, v in config.items() if key not in ("id2label", "label2id")}
        if isinstance(modules := config.get("target_modules"), list):  # saved from a set
            config["target_modules"] = sorted(modules, key=str)
    return Contents(flattened(config, "config", False))


def _hydra_config(config: Any) -> Contents:
    """A value that only refers to another key is replaced. Resolvers are never run."""
    values = flattened(config, "config", False)
    for name, value in values.items():
        for _ in range(10):
            if type(value) is str and (reference := _REFERENCE.fullmatch(value)):
                values[name] = value = values.get(reference[1], value)
    return Contents(values)


def _hydra_job(job: Any) -> Contents:
    hydra = job["hydra"]
    choices = (hydra.get("runtime") or {}).get("choices") or hydra.get("choices") or {}
    groups = {key: value for key, value in choices.items() if not key.startswith("hydra/")}
    sweeper = hydra.get("sweeper") or {}
    is_swept = hydra.get("mode") == "MULTIRUN" or type((hydra.get("job") or {}).get("num")) is int
    is_tuner = re.search("optuna|ax_sweeper|nevergrad|smac", str(sweeper.get("_target_")))
    is_adaptive = bool(is_swept and is_tuner and not _UNTUNED.search(str(sweeper)))
    return Contents(flattened(groups, "", False), is_adaptive=is_adaptive)


def _hydra_overrides(overrides: Any) -> Contents:
    pairs = (str(override).lstrip("+").partition("=") for override in overrides or ())
    found = {key: yaml_text.scalar(value.strip("'\"")) for key, equals, value in pairs if equals}
    return Contents(flattened(found, "", False))


def _wandb_config(config: Any) -> Contents:
    own = {
        key: entry["value"] if isinstance(entry, dict) and "value" in entry else entry
        for key, entry in (config or {}).items()
        if key not in ("_wandb", "wandb_version")
    }
    return _model_config(own)


def _wandb_summary(summary: Any) -> Contents:
    """An entry with a `_type` is an image, a histogram or a table."""
    own = {
        key: math.nan if value == "NaN" else value
        for key, value in summary.items()
        if key != "_wandb" and not (isinstance(value, dict) and "_type" in value)
    }
    return Contents(results=flattened(own, "", True))


READERS: dict[str, Callable[[Any], Contents]] = {
    STATE: _trainer_state,
    "config.json": _model_config,
    "adapter_config.json": _model_config,
    ".hydra/config.yaml": _hydra_config,
    ".hydra/hydra.yaml": _hydra_job,
    ".hydra/overrides.yaml": _hydra_overrides,
    "wandb/config.yaml": _wandb_config,
    f"wandb/{SUMMARY}": _wandb_summary,
}
"""By a `RunFile`'s name. Any other file is read as it stands."""
NAMES = {*MARKS, *READERS, "all_results.json"}
"""These are never named after a run."""


def contents_of(file: RunFile, content: Any) -> Contents:
    if content and file.name in READERS:
        return READERS[file.name](content)
    values = flattened(content, naming.stem(file.name), file.role is Role.RESULTS)
    if file.role is Role.SETTINGS:
        return Contents(values)
    nested = [name for name in values if "." in name and name.split(".")[0] in naming.SETTINGS]
    return Contents({name: values.pop(name) for name in nested}, values)
