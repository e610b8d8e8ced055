import pytest

import rushlight as rl


@pytest.mark.parametrize(("enabled", "names"), [(True, ["aten::exp"]), (False, [])])
def test_the_older_profiler_records_only_if_enabled(enabled, names):
    x = rl.ones(2)
    with rl.autograd.profiler.profile(enabled, use_kineto=rl.autograd.kineto_available()) as found:
        x.exp()
    assert [event.name for event in found.function_events] == names
    assert ("exp" in str(found)) == enabled
