import pytest

import rushlight as rl


@pytest.mark.parametrize(("enabled", "names"), [(True, ["aten::exp"]), (False, [])])
def test_the_older_profiler_records_only_if_enabled(enabled, names):
    x = rl.ones(2)
    with rl.autograd.profiler.profile(enabled, use_kineto=rl.autograd.kineto_available()) as found:
        x.exp()
    assert [event.name for event in found.function_events] == names
    assert ("exp" in str(found)) == enabled


def test_the_table_takes_every_option_of_the_events_table():
    with rl.autograd.profiler.profile() as found:
        rl.ones(2).exp()
    assert isinstance(found.function_events, rl.autograd.profiler_util.EventList)
    assert found.table(header="Step 1", top_level_events_only=True).startswith("Step 1\nName")
