"""What one method's studies are to each other, and which parameters set nothing."""

import numpy as np
import pytest

from modalhpo.evidence.studies import Studies, kind_of, with_own_seed
from tests.evidence.made import log_of, mixed, sample_of


def rows(text):
    """Each word is a study, and each of its letters a trial's configuration."""
    words = text.split()
    study = np.repeat(range(len(words)), [len(word) for word in words])
    return study, np.array([ord(letter) for letter in "".join(words)])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("a", Studies.RERUNS),
        ("aa a a", Studies.RERUNS),
        ("abc abc", Studies.RERUNS),
        ("abc ab ac", Studies.RERUNS),
        ("abc ab ab", Studies.RERUNS),
        ("ab bc ca", Studies.RERUNS),
        ("abc ab", Studies.SEARCHES),
        ("ab bc cd da", Studies.SEARCHES),
        ("abc abd abe", Studies.SEARCHES),
        ("ab", Studies.SEARCHES),
        ("a b", Studies.TRIALS),
        ("aa b cc a", Studies.TRIALS),
    ],
)
def test_studies_are_reruns_searches_or_single_trials(text, kind):
    assert kind_of(*rows(text)) is kind


def padded(text, size):
    """Each study goes on with configurations of its own, up to the size."""
    own = map(chr, range(0x4E00, 0x9000))
    return " ".join(w + "".join(next(own) for _ in range(size - len(w))) for w in text.split())


@pytest.mark.parametrize(
    ("text", "replays"),
    [
        ("abc def", []),
        (padded("ab ab", 4), []),
        (padded("abc abc", 12), [1]),
        (padded("abc abc", 13), []),  # a few defaults may open a long study
        (padded("abcd abcd", 40), []),
        (padded("abcde abcde", 40), [1]),
        (padded("abc abc abc", 12), [1, 2]),
        # In a small space, as many configurations were run by two of the three.
        ("abcde abcdf abcef", []),
        ("abcd abcde abce", [1, 2]),
        # Among a dozen studies, some pair of them may share three by chance.
        (padded("abc abc d e f g h i j k l m n", 8), [1]),
        (padded("abc abc d e f g h i j k l m", 8), []),
        (padded("abcde abcde vy vz wy wz u t", 8), [1]),
        (padded("abc abc vy vz wy wz u t", 8), []),
    ],
    ids=lambda value: "".join(filter(str.isascii, value)) if isinstance(value, str) else "",
)
def test_studies_that_share_more_than_chance_gives_had_one_seed(text, replays):
    study, configuration = rows(text)
    assert np.unique(study[~with_own_seed(study, configuration)]).tolist() == replays


RATES = np.repeat([0.1, 0.2, 0.3], 8)
WORDS = [f"w{at}" for at in range(24)]
NOISE = np.array([3, 6, 1, 8, 4, 5, 2, 7, 5, 2, 7, 4, 1, 8, 6, 3, 6, 4, 5, 2, 8, 1, 3, 7]) / 100


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"x": RATES, "data_seed": 1, "run_id": 1}, ["data_seed", "run_id"]),
        ({"x": RATES, "tag": WORDS}, ["tag"]),
        ({"x": RATES, "tag": WORDS[:22] + WORDS[:2]}, ["tag"]),
        ({"x": RATES, "tag": WORDS[:21] + WORDS[:3]}, []),
        ({"x": 1, "tag": WORDS}, []),  # nothing else tells configurations apart
        ({"x": 1, "out_dir": WORDS}, ["out_dir"]),
        ({"x": 1, "out_dir": WORDS[:6] * 4}, []),
        ({"x": RATES, "s": np.tile(range(8), 3)}, ["s"]),
        ({"x": RATES, "s": np.tile(range(8), 3) / 10}, []),
        ({"x": RATES, "s": np.tile(range(4), 6)}, []),
        ({"x": np.repeat(range(6), 4) / 10, "s": np.tile(range(4), 6)}, ["s"]),
        ({"x": np.repeat(range(8), 3) / 10, "s": np.tile(range(4), 6)}, []),
        ({"x": RATES, "s": mixed(24) / 10}, ["s"]),
        ({"x": RATES, "s": [None, *range(23)]}, []),
        ({"x": np.repeat([0.1, 0.2], [10, 14]), "s": mixed(24)}, []),
        ({"x": 1, "s": mixed(24)}, []),
        ({"x": 1, "s": mixed(24) + 10**9}, ["s"]),
        ({"x": RATES, "s": NOISE * 100}, []),  # it sets the score
        ({"x": mixed(24) / 7 + 0.01, "y": mixed(24, 1) / 7 + 0.01, "tag": WORDS}, []),
        ({"x": mixed(24) / 7 + 0.01, "y": mixed(24, 1), "tag": WORDS}, ["tag"]),
    ],
)
def test_a_parameter_that_only_tells_reruns_apart(params, expected):
    sample = sample_of(log_of(J=params | {"score": RATES + NOISE}), params=list(params))
    assert sample.identifiers("J") == expected
