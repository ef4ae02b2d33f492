"""What a column's name suggests, where its values cannot tell."""

import re
from functools import lru_cache

from modalhpo.logs.headings import short

_HIGHER_IS_BETTER = {
    **dict.fromkeys(["acc", "accuracy", "auc", "auroc", "auprc", "f1", "bleu", "rouge"], True),
    **dict.fromkeys(["ndcg", "mrr", "reward", "precision", "recall", "r2", "iou", "miou"], True),
    **dict.fromkeys(["dice", "psnr", "ssim", "mcc"], True),
    **dict.fromkeys(["loss", "err", "error", "errors", "mse", "rmse", "mae", "mape", "nll"], False),
    **dict.fromkeys(["logloss", "rmsle", "crossentropy", "brier", "wer", "cer", "fid"], False),
    **dict.fromkeys(["mase", "smape", "wql", "crps", "rrse", "ece", "eer", "lpips", "bpc"], False),
    **dict.fromkeys(["bpd", "mpjpe", "epe", "nrmse", "mspe", "misclassification", "mmce"], False),
    **dict.fromkeys(["perplexity", "ppl", "regret", "latency", "seconds", "minutes"], False),
}
_SHARES = {
    *("acc", "accuracy", "auc", "auroc", "auprc", "f1", "precision", "recall", "iou", "miou"),
    *("dice", "bleu", "rouge", "map", "top1", "top5", "err", "error", "wer", "cer", "eer", "rate"),
}
_OF_SIZES = {"squared", "square", "sq", "absolute", "abs", "l1", "l2", "rms", "reconstruction"}
_REVERSING = {"neg", "negative", "negated", "minus", "inv", "inverse"}
# "Accuracy drop" and "error reduction" are other quantities, and may go either way.
_DERIVED = {
    *("reduction", "reduced", "improvement", "gain", "drop", "decrease", "increase", "gap", "diff"),
    *("difference", "delta", "change", "std", "var", "variance", "to", "per", "saved", "free", "1"),
}
_SEED = (
    r"(.*_)?(seed\d*|random_state|rng)(_.*)?|(.*_)?(?<!samples_)(fold|split)(_(id|idx|index|no))?"
)
_NUMBER = "number|num|no|nr|index|idx|id"
_RUN = rf"(.*_)?(rep|repeat|repetition|replicate|replica|run|trial|job)(_({_NUMBER}|name))?"
_PLACE = r"(.*_)?(dir|path|folder|uuid|hash|timestamp|logdir|checkpoint)|id|idx|index"
_COUNT = r"(n|num|max|min|number)_.*|.*_(per|every)_.*"
_COUNTER = r"(trial|exp|experiment|config)_?(id|index|idx)?|(trial_|run_|exp_)?(number|num|no|nr)"
_TASK = "data_?set|task|benchmark|workload|env|environment|problem|game"
_DATA_SET = rf"({_TASK})(_name|_id)?|data_name"
_STEP = r"epoch|step|global_step|checkpoint|ckpt"
_OUTCOME = (
    r"(.*_)?(score|best|stopped|converged|diverged|status|state|correct)(_.*)?|rank(_.*)?"
    r"|(epochs?|steps?|iters?|iterations?)_(run|ran|done|used|trained|completed)"
)
_DATA = {"corpus", "dataset", "data", "subset", "domain", "language", "task", "env", "split"}


def words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short(name)).lower())


def higher_is_better(name: str) -> bool | None:
    """None if the name does not say, or says both."""
    found = words(re.sub(r"(?i)top[\W_]?\d+|@\d+|[\W_]\d+$", "", name))
    ways = {_HIGHER_IS_BETTER[word] for word in found if word in _HIGHER_IS_BETTER}
    if len(ways) != 1 or not _DERIVED.isdisjoint(found):
        return None
    last = max(at for at, word in enumerate(found) if word in _HIGHER_IS_BETTER)
    reversing = {w for at, w in enumerate(found) if w in _REVERSING and (at < last or w == "neg")}
    if reversing and "false" in found:
        return None
    return ways.pop() != (bool(reversing) or name.startswith("-"))


@lru_cache(maxsize=2**10)
def is_share(name: str) -> bool:
    """Of a metric that people give as a fraction or in per cent."""
    found = set(words(name))
    return bool(found & _SHARES) and not found & _OF_SIZES


def is_seed(name: str) -> bool:
    """Or a split, or a fold."""
    return _matches(_SEED, name) and not _matches(_COUNT, name)


def is_plain_seed(name: str) -> bool:
    return _matches("seed|random_seed|random_state", name)


def is_run(name: str) -> bool:
    return _matches(_RUN, name) and not _matches(_COUNT, name)


def is_place(name: str) -> bool:
    return _matches(_PLACE, name)


def is_counter(name: str) -> bool:
    return bool(words(name)) and _matches(_COUNTER, name)


def is_data_set(name: str) -> bool:
    return _matches(_DATA_SET, name)


def is_step(name: str) -> bool:
    return _matches(_STEP, name)


def is_outcome(name: str) -> bool:
    return _matches(_OUTCOME, name)


def is_result(name: str) -> bool:
    """An outcome or a metric. A setting may be named as a metric is, as `loss_fn` is."""
    return is_outcome(name) or not _HIGHER_IS_BETTER.keys().isdisjoint(words(name))


def direction_in(word: str) -> bool | None:
    """Whether a cell such as "minimize" or "accuracy" says that higher is better."""
    if ("↑" in word) != ("↓" in word):
        return "↑" in word
    opening = re.match(r"(?i)\s*(max|high|larger|greater|↑)|\s*(min|low|smaller|less|↓)", word)
    is_plain = opening and re.fullmatch(
        r"(?i)\W*(m..(imi[sz]e|imum)?|\w+er|less)?(\W*(is\W*)?better)?\W*", word
    )
    return bool(opening[1]) if opening and is_plain else higher_is_better(word)


def is_stage(word: str) -> bool:
    return _matches("train(ing)?|val(id|idation)?|dev|test|eval", word)


def is_direction(name: str) -> bool:
    return _matches(
        r"(.*_)?(direction|goal|sense|better|metric|measure|objective)(_name|_type)?|mode", name
    )


def is_of_data(name: str) -> bool:
    return not _DATA.isdisjoint(words(name))


@lru_cache(maxsize=2**16)
def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, "_".join(words(name))))
