import pytest
import torch

import rushlight as rl


@pytest.mark.parametrize("options", [{}, {"scramble": True, "seed": 3}, {"scramble": True}])
@pytest.mark.parametrize("dimension", [1, 70])
def test_points_and_the_random_stream_match(options, dimension):
    def run(library):
        library.manual_seed(0)
        engine = library.quasirandom.SobolEngine(dimension, **options)
        drawn = [engine.draw(5, dtype=library.float64)[1:], engine.fast_forward(1000).draw(9, dtype=library.float64)]
        drawn += [engine.reset().draw_base2(3), library.rand(2)]
        return repr(engine), [each.tolist() for each in drawn]

    assert run(rl) == run(torch)
