"""Which trials of `flaml.tune.run` are a tuner's."""

from modalhpo.logs.trials import Origin
from tests.logs.made import table, write


def test_a_searcher_that_the_log_does_not_name_is_left_open(tmp_path):
    search = "".join(f"trial {n} config: {{'x': {n}}}\nresult: {{'loss': {n}}}\n" for n in (1, 2))
    log = write(tmp_path / "a.log", f"Using search algorithm BlendSearch.\n{search}{search}")
    read = table(log, minimize="loss")
    assert (
        read.origin[read.order.argsort()].tolist() == [Origin.ADAPTIVE] * 2 + [Origin.UNMARKED] * 2
    )
