from op_cases import Case, T, given

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
INPUTS, HIDDEN = 2, 3


def small(*shape):
    return T(*shape, low=-0.8, high=0.8)


def weights(mode, inputs=INPUTS, bias=True):
    rows = GATES[mode] * HIDDEN
    return [small(rows, inputs), small(rows, HIDDEN), *([small(rows), small(rows)] if bias else [])]


def state(mode, *leading):
    return [T(*leading, HIDDEN), T(*leading, HIDDEN)] if mode == "lstm" else T(*leading, HIDDEN)


def two_way_stack(mode):
    return [each for inputs in (INPUTS, INPUTS, 2 * HIDDEN, 2 * HIDDEN) for each in weights(mode, inputs)]


def packed(lib, mode, data, *args):
    return getattr(lib, mode)(data, lib.tensor([3, 2, 2, 1], device="cpu"), *args)


RECURRENT = [
    *(
        Case(f"{mode}_cell", T(2, INPUTS), state(mode, 2), *weights(mode))
        .also("float16")
        .without(strides="PyTorch's GRU follows the layout of its state")
        for mode in GATES
    ),
    *(
        Case(mode, T(2, 4, INPUTS), state(mode, 1, 2), weights(mode, bias=False), False, 1, 0.0, True, False, True)
        for mode in GATES
    ),
    *(
        Case(packed, mode, T(8, INPUTS), state(mode, 4, 3), two_way_stack(mode), True, 2, 0.0, True, True)
        for mode in GATES
    ),
    Case(
        "lstm", T(3, 2, INPUTS), [T(1, 2, 2), T(1, 2, HIDDEN)], [small(12, INPUTS), small(12, 2), small(2, HIDDEN)],
        False, 1, 0.0, True, False, False,
    ),
    Case("gru", T(2, 0, INPUTS), state("gru", 1, 0), weights("gru"), True, 1, 0.0, True, False, False),
]  # fmt: skip


def attend(lib, inputs, projection, bias, output, bias_kv=(None, None), zero=False, **options):
    query, key, value = [*inputs, inputs[-1], inputs[-1]][:3]
    return lib.nn.functional.multi_head_attention_forward(
        query, key, value, 4, 2, projection, bias, *bias_kv, zero, 0.0, output, None, **options
    )


def attention(*inputs, projection=(12, 4), **options):
    return Case(
        attend, [T(*shape) for shape in inputs], projection and small(*projection), small(12), small(4, 4), **options
    )


PADDING = given([[False, False, True], [False, True, True]], "bool")
CAUSAL = given([[False, True, True], [False, False, True], [False, False, False]], "bool")
ATTENTION = [
    attention((3, 2, 4)),
    attention((3, 4), average_attn_weights=False),
    attention((3, 2, 4), need_weights=False, attn_mask=CAUSAL, is_causal=True),
    attention((2, 2, 4), (3, 2, 4), key_padding_mask=PADDING, need_weights=False),
    attention((3, 2, 4), key_padding_mask=PADDING, attn_mask=CAUSAL, bias_kv=(T(1, 1, 4), T(1, 1, 4)), zero=True),
    attention((2, 2, 4), (3, 2, 4), (3, 2, 4), attn_mask=T(4, 2, 3)),
    attention((2, 2, 4), static_k=T(4, 5, 2), static_v=T(4, 5, 2)),
    attention(
        (2, 2, 4), (3, 2, 5), (3, 2, 1), projection=None, use_separate_proj_weight=True,
        q_proj_weight=small(4, 4), k_proj_weight=small(4, 5), v_proj_weight=small(4, 1),
    ),
]  # fmt: skip

CASES = RECURRENT + ATTENTION
