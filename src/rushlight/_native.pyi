"""Types of the compiled module. Its source is in `native/`, with one file in `native/python/` per section."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import DTypeLike, NDArray

_Array: TypeAlias = NDArray[Any]

# Runtime

def isa() -> str: ...
def set_isa(name: str, /) -> None: ...
def available_isas() -> list[str]: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def use_buffer_cache() -> None: ...
def set_flush_denormals(flush: bool, /) -> bool: ...
def empty_cache() -> None: ...
def cached_bytes() -> int: ...

# Matrix products: float32 or float64, with any strides. Results are row-major.

def matmul(a: _Array, b: _Array, /) -> _Array: ...
def linear(input: _Array, weight: _Array, bias: _Array | None) -> _Array: ...

# Elementwise ops, copies and reductions: any strides. Shapes that do not broadcast raise ValueError.

def pointwise_names() -> list[str]: ...
def pointwise_kernel(name: str, dtype_name: str, /) -> Callable[..., _Array] | None:
    """Return `kernel(*operands, out)` for a real floating dtype. Operands are arrays or numbers; `out` may be None.

    float16 and bfloat16 are computed in float32, and their kernels also take float32 for any operand or for `out`.
    """

def empty_like_result(dtype: DTypeLike, /, *operands: _Array | complex) -> _Array: ...
def copy(destination: _Array, source: _Array, /) -> None: ...
def sum(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array:
    """Sum float32 or float64 into a row-major array. With no `dims`, nothing is reduced."""

def amax(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def amin(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...

# Statistics of float32 or float64 arrays, and scans, which take complex ones too. Dimensions count from the front.

LONGEST_INDEXED_LINE: int

def variance(array: _Array, dims: tuple[int, ...], keepdim: bool, divisor: float, root: bool, /) -> _Array: ...
def norm1(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def norm2(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def nansum(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def prod(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def logsumexp(array: _Array, dims: tuple[int, ...], keepdim: bool, /) -> _Array: ...
def extremes(array: _Array, dims: tuple[int, ...], keepdim: bool, largest: bool, /) -> tuple[_Array, _Array]: ...
def running_extremes(array: _Array, dim: int, largest: bool, /) -> tuple[_Array, _Array]: ...
def cumsum(array: _Array, dim: int, reverse: bool, /) -> _Array: ...
def cumprod(array: _Array, dim: int, reverse: bool, /) -> _Array: ...
def logcumsumexp(array: _Array, dim: int, reverse: bool, /) -> _Array: ...
def linear_recurrence(factors: _Array, terms: _Array, dim: int, reverse: bool, /) -> _Array: ...

# Gaussian elimination, in place, on 3-d arrays of real or complex matrices.

def substitute(triangles: _Array, sides: _Array, upper: bool, unit: bool, /) -> None: ...
def eliminate(matrices: _Array, pivots: _Array, start: int, stop: int, /) -> None: ...
def swap_rows(matrices: _Array, pivots: _Array, reverse: bool, /) -> None: ...

# Random numbers. `state` is a generator's array, and `out` is row-major. Parameters given as arrays are float64.

def random_seed(state: _Array, seed: int, /) -> None: ...
def random_uniform(state: _Array, out: _Array, low: float, high: float, /) -> None: ...
def random_normal(state: _Array, out: _Array, mean: float, deviation: float, in_blocks: bool, /) -> None: ...
def random_exponential(state: _Array, out: _Array, rate: float, /) -> None: ...
def random_mask(state: _Array, out: _Array, chance: float, value: float, /) -> None: ...
def random_integers(state: _Array, out: _Array, low: int, range: int, wide: bool, /) -> None: ...
def random_permutation(state: _Array, out: _Array, /) -> None: ...
def random_choice(state: _Array, weights: _Array, count: int, /) -> _Array: ...
def random_gamma(state: _Array, shape: _Array, /) -> _Array: ...
def random_poisson(state: _Array, rate: _Array, /) -> _Array: ...
def random_binomial(state: _Array, count: _Array, chance: _Array, /) -> _Array: ...
def gamma_slope(shape: _Array, draw: _Array, /) -> _Array: ...
def beta_slope(a: _Array, b: _Array, draw: _Array, /) -> _Array: ...
def in_range(input: _Array, low: float, high: float, open_low: bool, open_high: bool, whole: bool, /) -> bool: ...

# Convolution: float32. `size` is the spatial size of the result.

_Sizes: TypeAlias = tuple[int, ...]

def convolution(
    input: _Array,
    weight: _Array,
    bias: _Array | None,
    size: _Sizes,
    stride: _Sizes,
    padding: _Sizes,
    dilation: _Sizes,
    groups: int,
) -> _Array: ...
def convolution_input_gradient(
    grad: _Array, weight: _Array, size: _Sizes, stride: _Sizes, padding: _Sizes, dilation: _Sizes, groups: int, /
) -> _Array: ...
def convolution_weight_gradient(
    grad: _Array, input: _Array, size: _Sizes, stride: _Sizes, padding: _Sizes, dilation: _Sizes, groups: int, /
) -> _Array: ...

# The same for depthwise filters over images of shape (batch, height, width, channels).
depthwise = convolution
depthwise_input_gradient = convolution_input_gradient
depthwise_weight_gradient = convolution_weight_gradient

# Pooling: float32 or float64. For each pooled dimension, `windows` has an int64 row (start, stop, count) per output.

def max_pool(
    input: _Array, windows: tuple[_Array, ...], steps: _Sizes, with_indices: bool, /
) -> tuple[_Array, _Array | None]: ...
def max_pool_gradient(grad: _Array, indices: _Array, size: _Sizes, /) -> _Array: ...
def mean_pool(input: _Array, windows: tuple[_Array, ...], /) -> _Array: ...
def mean_pool_gradient(grad: _Array, windows: tuple[_Array, ...], size: _Sizes, /) -> _Array: ...

# Softmax and the losses of a classifier: float32. `reduction` is "none", "mean" or "sum".

def softmax(input: _Array, dim: int, logarithm: bool, /) -> _Array: ...
def softmax_backward(grad: _Array, result: _Array, dim: int, logarithm: bool, /) -> _Array: ...
def class_loss(
    input: _Array,
    target: _Array,
    weight: _Array | None,
    from_logits: bool,
    ignore_index: int,
    smoothing: float,
    reduction: str,
) -> tuple[_Array, _Array]: ...
def class_loss_backward(
    grad: _Array,
    normalizers: _Array,
    input: _Array,
    target: _Array,
    weight: _Array | None,
    from_logits: bool,
    ignore_index: int,
    smoothing: float,
    reduction: str,
) -> _Array: ...

# Norms: float32. A forward gives the result and two statistics; a backward, gradients for input, weight and bias.

_Triple: TypeAlias = tuple[_Array, _Array, _Array]

def layer_norm(
    input: _Array, weight: _Array | None, bias: _Array | None, rank: int, eps: float, centered: bool
) -> _Triple: ...
def layer_norm_backward(
    grad: _Array,
    input: _Array,
    weight: _Array | None,
    mean: _Array,
    rstd: _Array,
    wants_input: bool,
    rank: int,
    centered: bool,
) -> _Triple: ...
def group_norm(input: _Array, weight: _Array | None, bias: _Array | None, groups: int, eps: float) -> _Triple: ...
def group_norm_backward(
    grad: _Array, input: _Array, weight: _Array | None, mean: _Array, rstd: _Array, wants_input: bool, groups: int
) -> _Triple: ...
def batch_norm(input: _Array, weight: _Array | None, bias: _Array | None, eps: float) -> _Triple: ...
def frozen_batch_norm(
    input: _Array, weight: _Array | None, bias: _Array | None, mean: _Array, variance: _Array, eps: float
) -> _Array: ...
def batch_norm_backward(
    grad: _Array,
    input: _Array,
    weight: _Array | None,
    mean: _Array,
    variance: _Array,
    wants_input: bool,
    eps: float,
    training: bool,
) -> _Triple: ...

# Attention: float32 of shape (batch, heads, length, depth).

def attention(
    query: _Array, key: _Array, value: _Array, mask: _Array | None, scale: float, causal: bool
) -> tuple[_Array, _Array]: ...
def attention_backward(
    grad: _Array,
    normalizers: _Array,
    query: _Array,
    key: _Array,
    value: _Array,
    mask: _Array | None,
    scale: float,
    causal: bool,
) -> _Triple: ...

# Distances between the rows of (batch, rows, depth) and the columns of (batch, depth, columns): float32.

def distances(rows: _Array, columns: _Array, p: float, /) -> _Array: ...
def distances_backward(grad: _Array, result: _Array, rows: _Array, columns: _Array, p: float, /) -> _Array: ...

# Connectionist temporal classification: float32 or float64. Gives the losses or, with a `grad` for each, the gradient.

def ctc(
    grad: _Array | None,
    log_probs: _Array,
    targets: _Array,
    input_lengths: _Array,
    target_lengths: _Array,
    blank: int,
    zero_infinity: bool,
) -> _Array: ...

# Optimizer steps, in place: float32. The list of a state that is not in use is empty. Step counts go up by one.

def sgd_step(
    params: list[_Array],
    grads: list[_Array],
    buffers: list[_Array],
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    maximize: bool,
    /,
) -> None: ...
def adam_step(
    params: list[_Array],
    grads: list[_Array],
    averages: list[_Array],
    squares: list[_Array],
    largest_squares: list[_Array],
    counts: list[_Array],
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    decoupled: bool,
    maximize: bool,
    /,
) -> None: ...
def rmsprop_step(
    params: list[_Array],
    grads: list[_Array],
    squares: list[_Array],
    averages: list[_Array],
    buffers: list[_Array],
    counts: list[_Array],
    lr: float,
    alpha: float,
    eps: float,
    weight_decay: float,
    momentum: float,
    maximize: bool,
    /,
) -> None: ...

# Indexed moves. An index has the shape of the moved items, or one dimension, and then names whole slices.
def gather(table: _Array, dim: int, index: _Array, /) -> _Array | None:
    """None if an index is out of bounds."""

def scatter(table: _Array, dim: int, index: _Array, source: _Array, how: str, /) -> bool:
    """False, with nothing written, if an index is out of bounds."""

def search(sorted: _Array, values: _Array, after_equal: bool, /) -> _Array:
    """Where each value belongs in its row of `sorted`, whose leading dimensions are also those of `values`."""

def rank(input: _Array, first: int, last: int, descending: bool, /) -> _Array:
    """The positions of the numbers with ranks in [first, last) along the last dimension. Ties keep their order."""

# Sums of chosen rows, grid sampling and recurrent layers
# Sums of chosen rows, and recurrent layers

def mix_rows(
    input: _Array, dim: int, sources: _Array, targets: _Array, weights: _Array | None, count: int
) -> _Array: ...
def largest_rows(table: _Array, sources: _Array, targets: _Array, count: int, /) -> _Array: ...
def grid_sample(images: _Array, grid: _Array, outside: int, align_corners: bool, /) -> _Array: ...
def grid_sample_backward(
    grad: _Array, images: _Array, grid: _Array, outside: int, align_corners: bool, of_images: bool, /
) -> tuple[_Array, _Array]: ...
def recur(
    name: str,
    gates: _Array,
    hidden: _Array,
    cell: _Array | None,
    weight: _Array,
    bias: _Array | None,
    batch_sizes: tuple[int, ...],
    reverse: bool,
    remember: bool,
) -> tuple[_Array, _Array, _Array, _Array]: ...
def recur_backward(
    name: str,
    out: _Array | None,
    hidden: _Array | None,
    cell: _Array | None,
    memo: _Array,
    weight: _Array,
    batch_sizes: tuple[int, ...],
    reverse: bool,
) -> tuple[_Array, _Array, _Array, _Array]: ...

# Replay of a captured step. A place is `(storage, byte offset, array with its layout)`; see `native/replay`.

_Place: TypeAlias = tuple[int, int, _Array]
CHAIN_REGISTERS: int

class Replay:
    def __len__(self) -> int: ...
    def storage(self, model: _Array, fixed: bool, /) -> int: ...
    def export(self, place: _Place, /) -> None: ...
    def allocate(self, storage: int, /) -> None: ...
    def release(self, storage: int, /) -> None: ...
    def elementwise(self, name: str, out: _Place, operands: list[Any], /) -> None: ...
    def chain(self, size: int, item_size: int, links: list[Any], /) -> None: ...
    def copy(self, out: _Place, source: _Place, /) -> None: ...
    def sum(self, out: _Place, source: _Place, /) -> None: ...
    def product(
        self, out: _Place, a: _Place, b: _Place, bias: _Place | None, accumulate: bool, activation: str | None
    ) -> None: ...
    def call(
        self, function: Any, arguments: list[Any], places: list[Any], results: list[int], finished: bool, /
    ) -> None: ...
    def run(
        self, inputs: list[_Array], first: int, last: int, first_export: int, last_export: int, /
    ) -> list[_Array]: ...
    def finish(self) -> None: ...

def first_change(guards: tuple[tuple[Any, ...], ...], /) -> int:
    """The first `(holder, key, value)` that no longer holds, or -1. The key `...` stands for all of a container."""

class Tensors:
    """Loops over the fields of many tensors."""

    def __init__(self, cls: type, unshared: Any, own_counter: Any, tick: Any, /) -> None: ...
    def is_plain(self, value: Any) -> bool:
        """Whether this is a `Tensor`, of no subclass, that has no attributes and neither has nor needs a gradient."""
    def layouts(self, tensors: tuple[Any, ...], /) -> bytes | None:
        """Their kinds, shapes, strides and inference flags. None unless they are plain and distinct."""
    def arrays(self, tensors: Any, /) -> list[_Array]: ...
    def have_grads(self, tensors: list[Any], /) -> bytes: ...
    def drop_grads(self, tensors: list[Any], /) -> None: ...
    def set_grads(self, tensors: list[Any], kinds: list[Any], arrays: list[_Array], /) -> None:
        """Give each tensor a new gradient. Arrays beyond the last tensor are left alone."""
    def mark_written(self, tensors: list[Any], /) -> None: ...
    def gather(
        self, params: Any, states: Any, names: tuple[str | None, ...], kind: Any, /
    ) -> tuple[list[list[_Array]], list[Any]] | None:
        """The arrays of the parameters that have gradients, of those, and of each named state; and what a step writes.

        None if a state is missing, a parameter is repeated, or a tensor is of another kind or made for inference.
        """
