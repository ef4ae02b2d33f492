"""Polars waits for ever in a fork of a process that has used it: its threads stay behind."""

import os
import sys
from functools import cache
from threading import Thread

import polars as pl

_PATIENCE = 5


def require_threads() -> None:
    workers = sys.modules.get("multiprocessing")
    if workers and workers.parent_process() and not _answers(os.getpid()):
        raise RuntimeError(
            "Polars cannot work in a fork of a process that has used it; start the workers with "
            'multiprocessing.get_context("spawn"), or with joblib'
        )


@cache
def _answers(process: int) -> bool:
    probe = Thread(target=pl.LazyFrame({"a": [1]}).select(pl.col("a") + 1).collect, daemon=True)
    probe.start()
    probe.join(_PATIENCE)
    return not probe.is_alive()
