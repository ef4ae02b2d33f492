"""Random models with three actions at each world, in the arrays that `modalhpo.Model` takes."""

import numpy as np

SHAPES = {
    "stages": "no cycles",
    "restart": "stages that may fall back to the start",
    "blocks": "cycles within blocks of 20",
    "ring": "short steps both ways",
    "tangle": "steps to anywhere",
}


def game(shape, size, seed=0):
    """The goal and the actions. An action has three distinct outcomes; a tenth are free."""
    random = np.random.default_rng(seed)
    world = np.repeat(np.arange(size), 3)
    here, last = world[:, None], size - 3 + np.arange(3)
    stride = {"tangle": size // 4, "ring": 4, "blocks": 4}.get(shape, max(size // 40, 2))
    steps = np.cumsum(random.integers(1, 1 + stride, (len(world), 3)), axis=1)
    goal = np.arange(size) >= size - 20
    if shape == "tangle":
        target, goal = (here + steps) % size, np.arange(size) % 50 == 49
    elif shape == "ring":
        target, goal = (here + steps - 4) % size, np.abs(np.arange(size) - size // 2) < 10
    elif shape == "blocks":
        target = here // 20 * 20 + (here + steps) % 20
        onward = world + 20 + random.integers(0, size // 10, len(world))
        target[:, 2] = np.minimum(onward, size - 1)
        target[-60:] = last
    else:
        target = np.minimum(here + steps, last)
        if shape == "restart":
            target[random.random(len(world)) < 0.3, 0] = 0
    action = np.repeat(np.arange(len(world)), 3)
    return goal, {
        "world": world[action],
        "action": action,
        "target": np.sort(target, axis=1).ravel(),
        "weight": random.integers(1, 5, len(action)),
        "cost": random.integers(0, 10, len(world))[action],
    }
