"""A value that is absent or undefined is never read as a number."""

import numpy as np
import pytest

from modalhpo import InputError, Model


def chain(x):
    """w0 -> w1 -> w2, by a relation and by actions."""
    actions = {"world": [0, 1], "target": [1, 2]}
    return Model.from_arrays(3, {"x": x}, {"r": ([0, 1], [1, 2])}, actions=actions)


@pytest.mark.parametrize(
    ("formula", "read"),
    [
        ("<5> 1 / x < 0", {0, 1, 2}),
        ("cost(1 / x > 0) < 5", {0}),
        ("<r> 1 / x > 0", {1}),
        ("common[r] 1 / x > 0", {1, 2}),
    ],
)
def test_division_by_zero_is_an_error_at_just_the_worlds_that_are_read(formula, read):
    for zero in range(3):
        model = chain([int(world != zero) for world in range(3)])
        if zero in read:
            with pytest.raises(InputError, match=f"at world 'w{zero}'"):
                model.check(formula, "w0")
        else:
            assert model.check(formula, "w0").verdict == "holds"


def test_a_masked_entry_is_missing():
    model = chain(np.ma.array([1.0, 2.0, 3.0], mask=[False, True, False]))

    assert model.truths("x > 0").tolist() == [True, False, True]


@pytest.mark.parametrize("given", ["world", "target"])
def test_actions_need_both_of_their_ends(given):
    with pytest.raises(InputError, match="target"):
        Model.from_arrays(2, actions={given: [0]})


@pytest.mark.parametrize("world", [-1, 2])
def test_a_world_out_of_range_is_not_wrapped_around(world):
    with pytest.raises(InputError):
        Model.from_arrays(2, relations={"r": (np.array([0, 1]), np.array([1, world]))})
