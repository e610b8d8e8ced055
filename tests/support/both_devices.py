"""A function and its gradients on a GPU, beside the CPU."""

import rushlight as rl
from rushlight.testing import assert_close


def assert_same_on_both(function, *tensors, tolerance=1e-4, gradients=True):
    def outcome(device):
        inputs = [
            x.detach().to(device).requires_grad_(gradients and (x.is_floating_point() or x.is_complex()))
            for x in tensors
        ]
        results = function(*inputs)
        results = [*results] if isinstance(results, tuple | list) else [results]
        if not gradients:
            return results
        weights = rl.linspace(0.5, 1.5, results[0].numel()).view(results[0].shape).to(results[0])
        return [*results, *rl.autograd.grad(results[0], [x for x in inputs if x.requires_grad], weights)]

    expected = outcome("cpu")
    # The second time is a replay.
    for found in [outcome("cuda") for _ in range(2)]:
        assert_close(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True, check_device=False)
