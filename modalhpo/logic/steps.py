"""Recursion on the heap. Formulas nest far deeper than Python's stack allows.

A pass is a generator that writes `result = yield self_call(child)` where it would recurse.
"""

from collections.abc import Generator, Iterable
from typing import Any, TypeAlias, TypeVar

from modalhpo.base.deadline import check_time

T = TypeVar("T")
Step: TypeAlias = Generator[Any, Any, T]


def run(step: Step[T]) -> T:
    stack: list[Step[Any]] = [step]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
            check_time()
    outcome: T = result
    return outcome


def each(steps: Iterable[Step[T]]) -> Step[list[T]]:
    """The results of the steps, in order. Use it with `yield from`."""
    results = []
    for step in steps:
        results.append((yield step))  # noqa: PERF401 (a comprehension cannot yield)
    return results


def done(result: T) -> Step[T]:
    """A step with nothing left to do."""
    yield from ()
    return result
