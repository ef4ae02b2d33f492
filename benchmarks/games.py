"""Random models with three actions at each world, in the arrays that `modalhpo.Model` takes."""

import numpy as np

SHAPES = {
    "stages": "no cycles",
    "restart": "stages that may fall back to the start",
    "blocks": "cycles within blocks of 20",
    "ring": "short steps both ways",
    "tangle": "steps to anywhere",
}
ACYCLIC = {
    "chain": "no cycles, and one long way",
    "shuffled": "no cycles, worlds in any order",
    "forced": "no cycles, and no choices",
    "traps": "no cycles, with dead ends",
    "grid": "no cycles, and many ties",
    "sure": "no cycles, and no chance",
    "uneven": "no cycles, weights up to 1,000",
}


def game(shape, size, seed=0):
    """The goal and the actions. An action has three distinct outcomes; a tenth are free."""
    random = np.random.default_rng(seed)
    if shape in ACYCLIC:
        return acyclic_game(shape, size, random)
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


def acyclic_game(shape, size, random):
    choices, width = {"forced": (1, 3), "sure": (4, 1), "grid": (2, 2)}.get(shape, (2, 3))
    stride = {"chain": 1, "sure": 5}.get(shape, max(size // 100, 2))
    world = np.repeat(np.arange(size), choices)
    steps = np.cumsum(random.integers(1, 1 + stride, (len(world), width)), axis=1)
    weight = random.integers(1, 1001 if shape == "uneven" else 6, steps.shape)
    cost = random.integers(1, 20, len(world))
    if shape == "grid":
        steps[:], weight[:], cost[:] = (1, int(size**0.5)), 1, 1
        weight[::2, 0] = 3
    target = np.minimum(world[:, None] + steps, size - width + np.arange(width))
    goal = np.arange(size) >= size - width
    if shape == "traps":
        # Traps are odd worlds, and each world's first action leads only to even ones.
        target[::2] = np.minimum(world[::2, None] // 2 * 2 + 2 * steps[::2], target.max(axis=0))
        is_trap = (random.random(size) < 0.1) & (np.arange(size) % 2 == 1)
        target[is_trap[world]] = world[is_trap[world], None]
        weight[is_trap[world], 1:] = 0
    if shape == "shuffled":
        number = np.r_[0, 1 + random.permutation(size - 1)]
        world, target = np.sort(number[world]), number[target[np.argsort(number[world])]]
        goal = goal[np.argsort(number)]
    kept = weight.ravel() > 0
    action = np.repeat(np.arange(len(world)), width)[kept]
    return goal, {
        "world": world[action],
        "action": action,
        "target": np.sort(target, axis=1).ravel()[kept],
        "weight": weight.ravel()[kept],
        "cost": cost[action],
    }
