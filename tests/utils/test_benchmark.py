"""`utils.benchmark`, on a clock that only the timed statement moves."""

import pytest

from rushlight.utils.benchmark import Compare, Timer


def timer_of(seconds, **labels):
    clock = [0.0]
    return Timer(f"clock[0] += {seconds}", timer=lambda: clock[0], globals={"clock": clock}, **labels)


def test_each_way_of_timing_gives_the_time_of_one_run():
    timer = timer_of(2e-5)
    for found in (timer.timeit(5), timer.blocked_autorange(min_run_time=0.05), timer.adaptive_autorange()):
        assert (found.median, found.mean, found.iqr) == pytest.approx((2e-5, 2e-5, 0))


def test_a_comparison_has_a_column_for_each_description():
    times = {"old": 0.004, "new": 0.002}
    table = Compare([timer_of(t, label="mm", sub_label="8", description=name).timeit(3) for name, t in times.items()])
    assert " ".join(str(table).split()).endswith("| old | new 1 threads: 8 | 4.0 | 2.0 Times are in ms.")
