"""What the name of a file, a folder or a key says about its place in a run."""

import re
from enum import Enum
from functools import lru_cache


class Role(Enum):
    SETTINGS = "settings"
    RESULTS = "results"
    EVENTS = "events"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SETTINGS = _set(
    "config configs configuration conf cfg params parameters hparams hyperparams hyperparameters "
    "hyper hyp hp hps args arguments opt opts options settings flags variant"
)
CURVES = _set("history histories curve curves log logs progress")
_RESULTS = CURVES | _set(
    "metric metrics result results score scores summary stats statistics report performance eval "
    "evaluation evaluations test testing val valid validation dev train training loss losses acc "
    "accuracy best last latest final heldout holdout"
)
_PARTS = (
    SETTINGS
    | _RESULTS
    | _set(
        "checkpoint checkpoints ckpt ckpts model models weights saved adapter merged output "
        "outputs out files artifacts tb tensorboard tfevents events summaries csv wandb lightning "
        "runs tmp"
    )
)
_WEIGHTS = _set("ema swa")
_CHOICES = _set("best last latest final winner")
_COPIES = _set("copy backup bak old")
_STATISTICS = {
    "centre": _set("mean means avg average averaged averages median"),
    "spread": _set("std stds stdev stddev sd sem variance"),
    "whole": _set("summary aggregate aggregated agg overall combined all min max ensemble"),
}
_OF_SUMMARIES = _PARTS.union(*_STATISTICS.values(), _set("over across of and seeds folds"))
_EQUIPMENT = _PARTS | _set(
    "data dataset datasets plot plots fig figs figure figures image images img media video videos "
    "samples src code script scripts notebooks docs cache analysis tables slurm sbatch submitit "
    "condor jobs err errors stdout stderr venv predictions"
)
_PRINTED = re.compile(
    r".*\.(log|out|err|stdout|stderr|[oe]\d+)|std(out|err)"
    r"|(.*[\W_])?(log|logs|out|output|err|error|stdout|stderr|traceback|train)([\W_].*)?\.txt",
    re.IGNORECASE,
)
_HASH = re.compile(r"(?<![a-z\d])(?:[a-f\d]{6,}|(?=[a-z]*\d+[a-z]+\d)[a-z\d]{8,})(?![a-z\d])")
_OTHER_DATA = re.compile(
    r"(^|[\W_])(preds?|predictions?|submission|tokenizer|vocab|tokens_map|added_tokens)([\W_]|$)"
    r"|^(generation|(pre)?processor)_config\.|\.index\.json|^(environment|conda.*|multirun)\.y"
    r"|^optimization_results\.y|^wandb-metadata\.|^[.~]"
)
_DATA = re.compile(r"(.*)\.(json|jsonl|ndjson|ya?ml|csv|tsv)(\.gz)?", re.IGNORECASE)
_CHECKPOINT = re.compile(
    r"(?<![a-z])(checkpoint|ckpt|epoch|(?:global_?)?step|iter(?:ation)?)[-_]?(\d+)$", re.IGNORECASE
)
_REPEAT = re.compile(r"(?<![a-z])(seed|fold|split|rep|repeat)[-_=]?\d+$", re.IGNORECASE)
_COUNTED = re.compile(r"(?:(?:version|run|trial|job|exp|experiment)[-_ ]?)?(\d{1,15})", re.I)
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
_remembered = lru_cache(maxsize=2**14)


@_remembered
def words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


@_remembered
def stem(file: str) -> str:
    return match[1] if (match := _DATA.fullmatch(file)) else file


@_remembered
def suffix(file: str) -> str:
    return match[2].lower() if (match := _DATA.fullmatch(file)) else ""


@_remembered
def role_of(file: str) -> Role | None:
    """None for a file that is not read."""
    if "tfevents" in file and not suffix(file):
        return None if file.startswith(".") or file.endswith("profile-empty") else Role.EVENTS
    if not suffix(file) or _OTHER_DATA.search(file.lower()):
        return None
    own = words(stem(file))
    if says_results(file) and not (own and own[-1] in SETTINGS):
        return Role.RESULTS
    return Role.SETTINGS if SETTINGS.intersection(own) or "y" in suffix(file) else Role.RESULTS


@_remembered
def says_results(file: str) -> bool:
    return not _RESULTS.isdisjoint(words(stem(file)))


@_remembered
def is_part(name: str) -> bool:
    """Whether it names a side of any run, as `logs` and `best_model` do, rather than one run."""
    return _PARTS.issuperset(words(name)) and bool(words(name))


@_remembered
def without_step(name: str) -> tuple[str, int | None]:
    """Of `checkpoint-500` or `metrics_epoch_5`, the name without the number, and the number."""
    match = _CHECKPOINT.search(name)
    return (name[: match.end(1)], int(match[2])) if match else (name, None)


def is_checkpoint(kind: str) -> bool:
    """For a name without its step. `adam_epoch` names a run, and `model_epoch` does not."""
    return (_PARTS | {"epoch", "global", "step", "iter", "iteration"}).issuperset(words(kind))


def is_repeat(name: str) -> bool:
    return bool(_REPEAT.search(name))


def count_in(name: str) -> int | None:
    """The number of `version_3`, which grows with time."""
    return int(match[1]) if (match := _COUNTED.fullmatch(name)) else None


def is_numbered(name: str) -> bool:
    """Whether it names one of a series of runs, as `seed_1` and `version_3` do."""
    return is_repeat(name) or count_in(name) is not None


@_remembered
def shape(name: str) -> str:
    """Equal for names that differ only in their numbers."""
    return _NUMBER.sub("#", name.lower())


@_remembered
def pattern(name: str) -> str:
    """Equal for names that one script may have made, such as hashes or `brisk-sun-1`."""
    if "=" in name:
        return re.sub(r"=[^,;&_\s]*", "=", name.lower())
    return re.sub(r"^[a-z]+-[a-z]+-#$", "-#", shape(_HASH.sub("#", name.lower())))


def is_printed(file: str) -> bool:
    """Whether it holds what a job printed."""
    return bool(_PRINTED.fullmatch(file))


def is_equipment(name: str) -> bool:
    """Whether it names a folder that lies among runs, as `plots` and `slurm_logs` do."""
    return _EQUIPMENT.issuperset(words(name))


def is_other_weights(name: str) -> bool:
    """Whether it names the averaged weights of a run, as `ema` and `swa_model` do."""
    return not _WEIGHTS.isdisjoint(words(name)) and (_PARTS | _WEIGHTS).issuperset(words(name))


def statistic(name: str) -> str | None:
    """The kind of summary that it names, as `mean` and `results_std` do."""
    if not _OF_SUMMARIES.issuperset(words(name)):
        return None
    return next((kind for kind, own in _STATISTICS.items() if own.intersection(words(name))), None)


def is_choice(name: str) -> bool:
    """Whether it names a run by how it compares, as `best` and `best_trial` do."""
    own = set(words(name))
    return bool(own & _CHOICES) and own - _CHOICES - {"run", "trial"} <= _PARTS


@_remembered
def may_be_extra(name: str) -> bool:
    return bool(statistic(name)) or not (_COPIES | _CHOICES).isdisjoint(words(name))


def split_stem(file: str) -> tuple[str, str]:
    """Of `results_seed_1.json`, what names its run and what names its contents."""
    pieces = stem(file).split("_")
    own = [piece for piece in pieces if not is_part(piece)]
    return "_".join(own), "_".join(filter(is_part, pieces)) or "file"
