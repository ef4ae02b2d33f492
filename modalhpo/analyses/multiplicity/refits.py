"""Predictions of a scikit-learn estimator refitted on bootstrap samples."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.base.errors import InputError


def bootstrap(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any,
    *,
    labels: Any = None,
    groups: Any = None,
    models: int = 101,
    probabilities: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
) -> pl.DataFrame:
    """Refits copies of the `estimator` on resamples of `X` and `y`, and predicts `X_test`.

    The frame has the columns model, individual (the place in X_test) and prediction, and label and
    group if `labels` and `groups` describe X_test. There are so many `models`, and each gets its
    own `random_state`, so the result depends on `seed` and not on `n_jobs`. `probabilities`
    predicts the chance of the greater of two classes.
    """
    try:
        from sklearn.utils.parallel import Parallel, delayed
    except ImportError as error:
        message = "modalhpo.bootstrap needs scikit-learn and joblib: install modalhpo[sklearn]"
        raise ImportError(message) from error
    if not (hasattr(models, "__index__") and models >= 2):
        raise InputError("bad-count", "models must be a whole number, and at least 2")
    size = X_test.shape[0] if hasattr(X_test, "shape") else len(X_test)
    described = {"label": labels, "group": groups}
    extras = [_column(name, given, size) for name, given in described.items() if given is not None]
    positive = _positive_class(estimator, y) if probabilities else None
    predictions = Parallel(n_jobs=n_jobs)(
        delayed(_refit)(estimator, X, y, X_test, positive, stream)
        for stream in np.random.SeedSequence(seed).spawn(models)
    )
    individual = np.tile(np.arange(size), models)
    return pl.DataFrame(
        [
            pl.Series("model", np.repeat(np.arange(models), size)),
            pl.Series("individual", individual),
            _column("prediction", np.concatenate(predictions), size * models),
            *(column.gather(individual) for column in extras),
        ]
    )


def _refit(
    estimator: Any, X: Any, y: Any, X_test: Any, positive: Any, stream: np.random.SeedSequence
) -> NDArray[Any]:
    from sklearn.base import clone
    from sklearn.utils import resample

    model = clone(estimator)
    seeded = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    sampling, *states = (stream.generate_state(1 + len(seeded)) >> 1).tolist()
    model.set_params(**dict(zip(seeded, states, strict=True)))
    model.fit(*resample(X, y, random_state=sampling))
    if positive is None:
        return np.asarray(model.predict(X_test))
    # A resample may lack the positive class, whose chance is then 0.
    chances = np.asarray(model.predict_proba(X_test))[:, model.classes_ == positive]
    return np.asarray(chances.sum(axis=1))


def _positive_class(estimator: Any, y: Any) -> Any:
    classes = np.unique(np.asarray(y))
    if len(classes) != 2 or not hasattr(estimator, "predict_proba"):
        message = "probabilities need two classes and an estimator with predict_proba"
        raise InputError("no-probabilities", message)
    return classes[1]


def _column(name: str, values: Any, size: int) -> pl.Series:
    array = np.asarray(values)
    if array.shape not in ((size,), (size, 1)):
        raise InputError("bad-shape", f"each row of X_test must have one {name}")
    if array.dtype != object:
        return pl.Series(name, array.ravel())
    plain = [None if str(value) in ("nan", "<NA>") else value for value in array.ravel().tolist()]
    return pl.Series(name, plain, strict=False)
