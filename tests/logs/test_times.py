"""Moments, in the spellings that tools and people use."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from modalhpo.logs.times import moments, seconds_between

STARTS = [datetime(2025, 3, 30, 0, 1, 37) + timedelta(seconds=13_777 * at) for at in range(20)]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%f+02:00",
        "%Y-%m-%d_%H-%M-%S_%f",
        "%Y-%m-%d_%H-%M-%S.%f",
        "%Y-%m-%dT%H-%M-%SZ",
        "%Y-%m-%d_%H%M%S",
        "%Y-%m-%d %H:%M:%S GMT+2",
        "%Y-%m-%d %H:%M:%S UTC+02:00",
        "%Y-%m-%d %H:%M:%S:%f ET",
        "%Y-%m-%d_%I-%M-%S%p",
        "%y-%m-%d %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p -05:00",
        "%d/%m/%Y %H.%M.%S",
        "%d.%m.%y, %H:%M:%S,%f",
        "%d %b %Y %H:%M:%S",
        "%B %d, %Y at %I:%M:%S %p",
    ],
)
def test_the_time_of_day_is_read(spelling):
    found = moments(pl.Series([start.strftime(spelling) for start in STARTS]))
    assert np.diff(found).tolist() == [13_777] * 19


def test_zones_and_short_years_may_differ_in_a_column():
    cells = ["14/03/25 10:00:00+01:00", "14/03/2025 09:30:00.25Z", "14/03/25 04:30:00-05:30", None]
    nine = datetime(2025, 3, 14, 9, tzinfo=UTC).timestamp()
    np.testing.assert_equal(moments(pl.Series(cells)) - nine, [0, 1800.25, 3600, np.nan])


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%y-%b-%d"])
@pytest.mark.parametrize("first", [datetime(2024, 12, 29), datetime(2025, 2, 3)])
def test_short_years_are_told_from_days(spelling, first):
    days = [first + timedelta(days=at) for at in range(6)]
    found = moments(pl.Series([day.strftime(spelling) for day in days]))
    assert found.tolist() == [day.replace(tzinfo=UTC).timestamp() for day in days]


def test_one_month_of_two_years_is_read_or_settles_no_order():
    assert np.diff(moments(pl.Series(["12/30/24", "12/02/25"]))).tolist() == [337 * 86_400]
    assert moments(pl.Series(["12/11/24", "12/02/25", "12/12/24"])) is None


@pytest.mark.parametrize("spelling", ["%y-%m-%d %H:%M", "%m/%d/%Y %H:%M", "%d/%m/%y %H:%M"])
def test_starts_and_ends_are_read_in_one_way(spelling):
    starts = [datetime(2025, 2, 12, hour) for hour in (20, 23)]
    ends = [start + timedelta(hours=2) for start in starts]
    cells = (pl.Series([time.strftime(spelling) for time in own]) for own in (starts, ends))
    assert seconds_between(*cells).to_list() == [7200, 7200]
