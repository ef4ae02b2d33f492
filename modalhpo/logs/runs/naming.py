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
    "accuracy best last latest final"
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


@_remembered
def shape(name: str) -> str:
    """Equal for names that differ only in their numbers."""
    return _NUMBER.sub("#", name.lower())


def split_stem(file: str) -> tuple[str, str]:
    """Of `results_seed_1.json`, what names its run and what names its contents."""
    pieces = stem(file).split("_")
    own = [piece for piece in pieces if not is_part(piece)]
    return "_".join(own), "_".join(filter(is_part, pieces)) or "file"
