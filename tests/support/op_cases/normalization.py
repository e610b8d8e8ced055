import math

from op_cases import Case, T, mask
from op_cases.activations import F

MEANS, VARIANCES = T(4, constant=True), T(4, low=0.5, constant=True)
UNBATCHED_STATE = {"vmap": "a batch of inputs cannot update one set of running statistics"}


def tracking(name):
    def run(lib, x, weight, bias, means, variances):
        means, variances = means.clone(), variances.clone()
        result = getattr(lib.nn.functional, name)(x, means, variances, weight, bias, True, 0.3)
        return result, means, variances

    return run


def with_statistics(name, *shape):
    return Case(lambda *args: tracking(name)(*args)[0], T(*shape), T(4), T(4), MEANS, VARIANCES).without(
        **UNBATCHED_STATE
    )


def channels_last(lib, x, weight):
    x = x.contiguous(memory_format=lib.channels_last)
    return lib.nn.functional.batch_norm(x, None, None, weight, training=True), lib.group_norm(x, 2, weight)


def attention(*args, **kwargs):
    return F("scaled_dot_product_attention", *args, **kwargs).without(
        strides="PyTorch's depend on its choice of kernel"
    )


CASES = [
    F("layer_norm", T(2, 3, 4), (3, 4), T(3, 4), T(3, 4)).also("float16"),
    F("layer_norm", T(5), (5,), None, T(5), 0.1),
    F("layer_norm", T(0, 3), (3,), T(3)),
    F("rms_norm", T(2, 3, 4), (4,), T(4)).also("float16"),
    F("group_norm", T(2, 4, 3), 2, T(4), T(4)).also("float16"),
    F("group_norm", T(3, 6), 1),
    F("batch_norm", T(5, 4), None, None, T(4), T(4), True).also("float16"),
    F("batch_norm", T(2, 4, 3), MEANS, VARIANCES, T(4), T(4)).also("float16"),
    F("instance_norm", T(2, 4, 5), weight=T(4), bias=T(4)),
    F("instance_norm", T(2, 4, 5), MEANS, VARIANCES, use_input_stats=False),
    *(
        Case(tracking(name), T(3, 4, 5), T(4), T(4), MEANS, VARIANCES).without(
            grad="running statistics have none", **UNBATCHED_STATE
        )
        for name in ("batch_norm", "instance_norm")
    ),
    with_statistics("batch_norm", 3, 4, 2),
    Case(channels_last, T(2, 4, 3, 2), T(4)),
    *(
        case.without(grad="the statistics have none")
        for case in [
            Case("native_layer_norm", T(2, 3, 4), (4,), T(4), None, 1e-5),
            Case(lambda lib, x: lib.native_group_norm(x.contiguous(), None, None, 2, 4, 3, 2, 1e-5), T(2, 4, 3)),
            Case("native_batch_norm", T(5, 4), T(4), T(4), None, None, True, 0.1, 1e-5),
            Case("batch_norm_update_stats", T(5, 4), None, None, 0.1),
        ]
    ),
    *(F("local_response_norm", T(2, 5, 3), size, 0.5) for size in (2, 3)),
    F("normalize", T(3, 4)),
    F("normalize", T(3, 4), 1, 0),
    F("cosine_similarity", T(3, 4), T(3, 4)),
    F("cosine_similarity", T(2, 3, 1), T(3, 4), -1),
    F("pairwise_distance", T(3, 4), T(4), 3, keepdim=True),
    *(F("pdist", T(4, 3), p) for p in (1, 2)),
    *(Case("cdist", T(2, 1, 3, 4), T(2, 5, 4), p) for p in (0.5, 1, 2, 3, math.inf)),
    Case("cdist", T(3, 4), T(5, 4), 2, "use_mm_for_euclid_dist"),
    attention(T(2, 2, 3, 4), T(2, 2, 5, 4), T(2, 2, 5, 3)).also("float16"),
    attention(T(2, 2, 4, 4), T(2, 2, 4, 4), T(2, 2, 4, 4), is_causal=True, scale=0.3),
    attention(T(2, 4, 3, 4), T(2, 2, 5, 4), T(2, 2, 5, 4), mask(3, 5), enable_gqa=True),
    attention(T(3, 4), T(2, 4), T(2, 3), mask(3, 2)),
    attention(T(2, 3, 1, 3, 4), T(3, 2, 5, 4), T(5, 2), T(3, 1, 1, 5)),
]
