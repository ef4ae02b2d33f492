"""Long theories of several shapes, and long loops, each checked by a whole process."""

from itertools import count
from random import Random

from benchmarks import measure
from benchmarks.measure import Row

SMALL_MODEL = """model m {
  world a { p0, p2, p4, p6, p8, x = 1 }  world b { p1, p3, p5, p7, p9, x = 2 }
  relation r { a, b -> a, b }
}
"""


def filled(lines, size):
    """As many of the lines as come to so many characters."""
    taken = []
    while size > 0:
        taken.append(next(lines))
        size -= len(taken[-1])
    return "".join(taken)


def facts(random, size):
    worlds = range(size // 87)
    lines = ["model m {"]
    for world in worlds:
        flags = "".join(f"{flag}, " for flag in "pqs" if random.random() < 0.5)
        lines.append(f"  world w{world} {{ {flags}loss = {random.random():.6f} }}")
    lines.append("  relation r {")
    for world in worlds:
        targets = ", ".join(f"w{w}" for w in random.choices(worlds, k=random.randint(1, 6)))
        lines.append(f"    w{world} -> {targets}")
    return "\n".join([*lines, "  }", "}", "check c on m: [r] (p or q or loss < 2)\n"])


def actions(random, size):
    worlds = size // 205
    lines = ["model m {", *(f"  world w{w}" for w in range(worlds)), f"  world w{worlds} {{ end }}"]
    for world in sorted([*range(worlds)] * 3):
        weights = [random.randint(1, 9) for _ in range(random.randint(2, 4))]
        outcomes = " + ".join(
            f"{weight}/{sum(weights)} w{min(world + random.randint(1, worlds // 20), worlds)}"
            for weight in weights
        )
        lines.append(f"  action w{world} -> {outcomes} cost {random.randint(1, 9)}")
    return "\n".join([*lines, "}", "check c on m: <1000> end\n"])


def declarations(random, size):
    lines = (
        f"const limit_{n} = {random.random():.4f}\nclaim low_{n} = x < limit_{n} or p{n % 10}\n"
        for n in count()
    )
    return f"{SMALL_MODEL}{filled(lines, size)}check c on m at a: low_0\n"


def statements(random, size):
    lines = (
        f"check rule_{n} on m: [r] (p{n % 10} or x >= {random.random():.4f})\n" for n in count()
    )
    return SMALL_MODEL + filled(lines, size)


def clauses(random, size):
    def literal():
        return f"{random.choice(['', 'not ', '<r> '])}p{random.randrange(10)}"

    lines = (f"  ({literal()} or {literal()} or {literal()} or x > 0) and\n" for _ in count())
    return f"{SMALL_MODEL}check c on m:\n{filled(lines, size)}  true\n"


def nested(random, size):
    def formula(depth):
        if not depth:
            return f"p{random.randrange(10)}"
        prefix, word = random.choice(["", "not ", "[r] ", "<r> "]), random.choice(["and", "or"])
        return f"{prefix}({formula(depth - 1)} {word} {formula(random.randrange(depth))})"

    lines = (f"  {formula(9)} or\n" for _ in count())
    return f"{SMALL_MODEL}check c on m:\n{filled(lines, size)}  true\n"


SHAPES = {
    facts: "a model with facts and a relation",
    actions: "a model with actions",
    declarations: "constants and claims",
    statements: "short checks, all different",
    clauses: "one formula of short clauses",
    nested: "one formula of random, nested parts",
}


LOOPS = {
    "for": "for k in 1..{0} {{ const j = k + 1  check c on m: [r] x + j > 1 }}",
    "forall": "check c on m: forall k in 1..{0}: [r] x + k > 1",
}


def rows(scratch, data):
    path = scratch / "long.mhpo"
    for word, loop in LOOPS.items():
        for values in (1_000, 10_000):
            path.write_text(SMALL_MODEL + loop.format(values))
            ours = measure.modalhpo("check", path)
            yield Row(f"`check`, `{word}` over {values:,} values, whole process", ours)
    for shape, description in SHAPES.items():
        for megabytes in (2, 20):
            path.write_text(shape(Random(0), megabytes * 10**6))
            ours = measure.modalhpo("check", path, repeats=1)
            yield Row(f"`check`, a theory of {megabytes} MB: {description}, whole process", ours)
