from datetime import datetime

import pytest

from citemem import InvalidInput, Memory
from tests.talk import user


def logged_at(folder, written):
    with Memory(folder) as memory:
        return memory.log("chat", [user("Hello.", at=written)])[0].at


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-10-14 20:30 UTC+8", "2026-10-14T20:30+08:00"),
        ("2026-10-14 20:30 (UTC-03:30)", "2026-10-14T20:30-03:30"),
        ("2026-10-14 20:30 GMT+0200", "2026-10-14T20:30+02:00"),
        ("2026-10-14 20:30 gmt +5:30", "2026-10-14T20:30+05:30"),
        ("Wed Oct 14 2026 20:30:00 GMT+0200 (Central European Summer Time)", "2026-10-14T20:30+02"),
        ("2026-10-14 20:30 PDT", "2026-10-14T20:30-07:00"),
        ("14 October 2026 20:30 CEST", "2026-10-14T20:30+02:00"),
        ("Wed, 14 Oct 2026 20:30:00 GMT", "2026-10-14T20:30Z"),
        ("2026-10-14 20:30:00 +0800 CST", "2026-10-14T20:30+08:00"),
        ("20261014", "2026-10-14T00:00"),
        (20261014, "2026-10-14T00:00"),
        ("202610142030", "2026-10-14T20:30"),
        (20261014203000, "2026-10-14T20:30"),
        (1792009800, "2026-10-14T20:30Z"),
        (1792009800000, "2026-10-14T20:30Z"),
    ],
)
def test_a_time_is_read_as_it_was_meant(folder, written, meant):
    assert logged_at(folder, written) == datetime.fromisoformat(meant).astimezone()


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("2026-10-14 20:30 CST", "zone CST"),
        ("2026-10-14 20:30 IST", "zone IST"),
        ("03/04/2026", "ambiguous"),
        (20261334, "month"),
    ],
)
def test_a_time_that_could_mean_several_is_refused_with_the_cause(folder, written, cause):
    with pytest.raises(InvalidInput, match=cause):
        logged_at(folder, written)
