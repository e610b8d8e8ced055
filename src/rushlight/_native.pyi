"""Types of the compiled module. Its source is in `native/`, with one file in `native/python/` per section."""

from collections.abc import Callable, Sequence
from typing import Any, Self, SupportsIndex, TypeAlias, TypeVar, overload

from numpy.typing import DTypeLike, NDArray

from rushlight._base import state
from rushlight._base.devices import Device
from rushlight._base.dtypes import DType
from rushlight._core import kinds
from rushlight._core.tensor import Size, Tensor
from rushlight._tape.nodes import Node

_Array: TypeAlias = NDArray[Any]
_Shape: TypeAlias = tuple[int, ...]
_Tensor = TypeVar("_Tensor", bound=Tensor)

# The core. The headers of native/core explain each field.

class Hooks:
    """What the core asks of Python, apart from the methods of primitives, nodes and levels. Modules set their own."""

    # _base, _core and _backends/meta
    ThreadState: Any
    quiet: Any
    cpu_kind: Any
    numbered_kind: Any
    disabled_torch_function: Any
    meta_memory: Any
    MappedPart: Any
    # compiler
    optimize: Any
    # _tape
    BackwardPass: Any
    convert_gradient: Any
    refresh_view: Any
    rebase: Any
    set_requires_grad: Any
    note_missing_grad: Any
    check_grad: Any
    watch_recording: Any
    restore: Any
    refuse_freed: Any
    # _dispatch and _ops/base/lazy_flags
    primitive_named: Any
    trace_rule: Any
    schema_of: Any
    call_overridable: Any
    call_unusual: Any
    refuse_for_memory: Any
    resolved_values: Any
    # _layouts
    call_with_layout: Any

hooks: Hooks
IN_PLACE: Any

class ThreadState:
    grad_enabled: bool
    inference: bool
    subclasses_enabled: bool
    tracing: bool
    level: Any
    autocast: Any
    saved_tensor_hooks: Any
    function_modes: tuple[Any, ...]

class Current:
    state: state.ThreadState

class Kind:
    def __new__(cls, dtype: DType, device: Device, siblings: Any, is_strided: bool, /) -> Self: ...

class Storage:
    root: _Array
    nbytes: int
    address: int
    writable: bool
    is_private: bool
    written_at: int
    def move_to(self, root: _Array, kind: Kind, /) -> None: ...
    def array(self, kind: Kind, offset: int, shape: Sequence[int], strides: Sequence[int], /) -> Array: ...

class Array:
    """Its offset, reach and strides count bytes."""

    storage: Storage
    kind: kinds.Kind
    offset: int
    reach: int
    shape: _Shape
    strides: _Shape
    conjugated: bool
    negated: bool
    is_dense: bool
    may_overlap_itself: bool
    mirror: _Array
    def viewed(self, view_of_mirror: _Array, /) -> Array: ...

class Version:
    count: int
    written_at: int

class SizeBase(tuple[int, ...]):
    @overload
    def __getitem__(self, index: SupportsIndex, /) -> int: ...
    @overload
    def __getitem__(self, index: slice, /) -> Self: ...

class TensorBase:
    # The values as NumPy's array: the mirror of `_elements`, or a read-only copy if the tensor `_is_lazy`.
    _array: _Array
    _elements: Array
    _storage_block: Storage
    _kind: kinds.Kind
    # These four are quicker than their public forms, and no subclass overrides them.
    _shape: _Shape
    _ndim: int
    _numel: int
    _contiguous: bool
    _is_lazy: bool
    _inference: bool
    # Assigning None gives the tensor a `Version` of its own.
    _counter: Any
    _version: int
    _node: Any
    _node_version: int
    _restriction: int
    _base: Any
    _wrap: Any
    _grad: Tensor | None
    ndim: int
    dtype: DType
    device: Device
    requires_grad: bool
    grad: Tensor | None
    @property
    def shape(self) -> Size: ...
    @overload
    def size(self, dim: None = None) -> Size: ...
    @overload
    def size(self, dim: int) -> int: ...
    @overload
    def stride(self, dim: None = None) -> _Shape: ...
    @overload
    def stride(self, dim: int) -> int: ...
    def dim(self) -> int: ...
    def numel(self) -> int: ...
    def __len__(self) -> int: ...

class NodeBase:
    edges: tuple[Node | None, ...]
    kind: Any
    shape: _Shape | None
    time: int
    index: int
    result_count: int
    recipe: Any
    leaf: Tensor | None
    hooks: Any
    # None once they are freed.
    _saved: tuple[Any, ...] | None
    def __init__(self, edges: Sequence[Node | None], result: Tensor | int, /) -> None: ...
    def propagate(self, grad: Any, edges: Sequence[Node | None], keep: bool) -> Sequence[Any]:
        """Return a gradient for each of `edges` that is not None, and free what was saved unless `keep`.

        With several results, `grad` is a tuple with None for those that got no gradient.
        """
    def _reroute(self, place: int, edge: Node, /) -> None: ...
    def _unpack(self, place: int, /) -> Any: ...
    def _pack(self, place: int, value: Any, /) -> None: ...

class PrimitiveBase:
    def __call__(self, *args: Any, out: Any = None) -> Any: ...
    def record(self, args: Sequence[Any], result: Any, /) -> Node | None: ...
    def _declare(self) -> None: ...

class Function:
    def __init__(self, run: Callable[..., Any], passing: int, /) -> None: ...

def set_default_dtype(number: int, /) -> None: ...
def bind_tensor_classes(tensor: type, size: type, /) -> None: ...
def bind_node_classes(leaf: type, output: type, /) -> None: ...
def equip_module_class(module: type, global_hooks: tuple[Any, ...], /) -> None: ...
def adopt(array: _Array, like: Kind, /) -> Array: ...
def described(kind: Kind, shape: _Shape, strides: Sequence[int] | None, /) -> Array: ...
def new_tensor(array: _Array | Array, like: Kind, cls: type[Tensor] = ..., /) -> Tensor:
    """A tensor on the device of `like`. NumPy's array gets a storage of its own, so no tensor may be over it yet."""

@overload
def alias_of(tensor: Tensor, /) -> Tensor: ...
@overload
def alias_of(tensor: Tensor, cls: type[_Tensor], /) -> _Tensor: ...
def mark_written(tensor: Tensor, /) -> None: ...
def plain_item(tensor: Tensor, /) -> Any: ...
def node_of(tensor: Tensor, /) -> Node | None: ...
def new_leaf_node(leaf: Tensor, /) -> Any: ...
def new_output_node(producer: Node, index: int, result: Tensor, /) -> Node: ...
def run_backward(
    roots: Sequence[Node], seeds: Any, targets: Sequence[Node], keep: bool, create_graph: bool, accumulates: bool, /
) -> tuple[Tensor | None, ...]: ...
def current_pass() -> Any: ...
def running_node() -> Node | None: ...
def will_reach(node: Node, /) -> bool: ...
def anomaly_detector() -> Any: ...
def set_anomaly_detector(detector: Any, /) -> Any: ...

# Arguments. `op` and `name` are for the error.

def as_int(op: str, name: str, value: Any, /) -> int: ...
def as_ints(op: str, name: str, values: Any, /) -> _Shape:
    """An int or a sequence of them, as a tuple."""

def spread_ints(op: str, name: str, spread: Sequence[Any], keyword: Any = None, /) -> _Shape:
    """The ints of a call such as `view(2, 3)`, `view((2, 3))` or `view(size=(2, 3))`."""

def check_sizes(op: str, shape: _Shape, /) -> _Shape: ...
def normalize_dim(op: str, dim: int, ndim: int, /) -> int: ...
def normalize_dims(op: str, dims: int | Sequence[int], ndim: int, /) -> _Shape:
    """Distinct dimensions counted from the front, in the order given."""

def reduced_dims(op: str, dims: int | Sequence[int] | None, ndim: int, /) -> _Shape:
    """The sorted dimensions that a reduction removes: all for None or `()`, and none of a 0-d tensor."""

def broadcast_shape(op: str, /, *shapes: Sequence[int]) -> _Shape: ...
def broadcasts_to(shape: _Shape, target: _Shape, /) -> bool: ...
def viewable_shape(tensor: Tensor, sizes: tuple[Any, ...], /) -> _Shape | None: ...
def dense_strides(tensor: TensorBase, /) -> _Shape: ...
def can_view(tensor: Tensor, shape: _Shape, /) -> bool: ...
def split_index(
    tensor: Tensor, index: Any, is_converted: bool, /
) -> tuple[tuple[Any, ...] | None, bool, dict[int, Any]]:
    """The key of the view, if one is needed; whether it ends in an int; and the tensors and bools that pick from it.

    Unless the index `is_converted`, the answer is None where an entry needs converting or checking.
    """

def from_numbers(data: Any, for_bools: Kind, for_ints: Kind, for_floats: Kind, /) -> Tensor | None:
    """None unless `data` is real numbers in evenly nested lists or tuples, which their kind holds as they are."""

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
def cores_in_quota(root: str, /) -> int: ...

# Matrix products: float32 or float64, with any strides. Results are row-major.

def matmul(a: _Array, b: _Array, /) -> _Array: ...
def linear(input: _Array, weight: _Array, bias: _Array | None) -> _Array: ...
def fits_linear(input: TensorBase, weight: TensorBase, bias: TensorBase | None, /) -> bool:
    """Whether all have one kind, `weight` is a matrix for the rows of `input`, and `bias` has one number per result."""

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
def surely_in_range(values: TensorBase, low: Any, high: Any, open_low: bool, open_high: bool, whole: bool, /) -> bool:
    """False too if a level is running, a bound is no number, or `values` is not in a usual dtype on the CPU."""

# Convolutions and pools.

def per_dim(op: str, name: str, value: Any, dims: int, least: int, /) -> tuple[int, ...]: ...
def read_cache(keys: Any, /) -> Any: ...
def is_channels_last(tensor: Any, /) -> bool: ...
def window_tables(plan: tuple[Any, ...], /) -> tuple[_Array, ...] | None: ...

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

# Optimizers. See `_ops/objects/optimizer_steps.py`.

def step_arguments(
    params: Any, states: Any, names: tuple[str | None, ...], scalars: tuple[str, ...], settings: tuple[Any, ...], /
) -> tuple[Any, ...] | None:
    """None if no parameter has a gradient, or if a tensor is missing, unlike the others or not plainly writable."""

def take_step(step: PrimitiveBase, arguments: tuple[Any, ...], /) -> None: ...
def drop_grads(tensors: Any, /) -> None: ...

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

# Compiled functions. native/graph explains them. A place is a frame's buffer and an offset in bytes.

_Place: TypeAlias = tuple[int, int]
_Strided: TypeAlias = tuple[int, int, Sequence[int]]
CHAIN_REGISTERS: int
CHAIN_REGISTER_BYTES: int

class Program:
    buffer_count: int
    constants: list[float]
    assumptions: list[tuple[int, float]]
    def allocate(self, buffer: int, nbytes: int, /) -> None: ...
    def release(self, buffer: int, /) -> None: ...
    def call(self, primitive: Any, plan: int | None, args: list[Any], target: Any, results: list[Any], /) -> None: ...
    def chain(self, item_size: int, sizes: list[int], streams: Sequence[_Strided], links: list[Any], /) -> None: ...
    def copy(self, item_size: int, shape: _Shape, to: _Strided, source: _Strided, /) -> None: ...
    def sum(self, item_size: int, shape: _Shape, to: _Strided, source: _Strided, /) -> None: ...
    def multiply(
        self,
        item_size: int,
        m: int,
        n: int,
        k: int,
        a: _Strided,
        b: _Strided,
        c: _Place,
        bias: _Place | None,
        accumulate: bool,
        activation: int,
        /,
    ) -> None: ...

class Deferring:
    _function: Callable[..., Any]
    _is_watched: bool
    _calls: int
    _rests: int
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def _defer(self, observer: Any, body: Callable[[], Any], /) -> Any: ...

def vector_ops() -> dict[str, int]:
    """The number of each op that a chain can hold."""

def flush(cause: str, /) -> None: ...
def flush_all() -> None: ...
def run_eagerly(cause: str, body: Callable[[], Any], /) -> Any: ...
def set_has_stance(has_stance: bool, /) -> None: ...
def forget_traces() -> None: ...
def trace_entries() -> int: ...

# GPUs: native/python/gpu.h.

STREAM: object

class GpuBlock:
    allocation: Any
    address: int
    device: int
    owner: Any
    streams: frozenset[tuple[int, Any]]
    shared: bool
    is_constant: bool
    def __init__(self, allocation: Any, nbytes: int, device: int, /) -> None: ...

class GpuUsage:
    allocated: int
    most_allocated: int
    most_reserved: int

def drive_gpus(driver: Any, /) -> None: ...
def gpu_allocate(nbytes: int, device: int, /) -> GpuBlock: ...
def gpu_usage(device: int, /) -> GpuUsage: ...
def used_gpus() -> list[int]: ...
def launch(kept: object, /, *calls: tuple[Any, ...]) -> None:
    """Call C functions, each given by its address and its arguments. A replay of them keeps `kept` alive.

    An int, a float, a descriptor or None is one word. Bytes, and a tuple of these, are several. A list is the address
    of its words. A function is called at each launch with the `extra` of `replayed`, and gives bytes. `STREAM` is the
    current stream.
    """

def replayed(identity: object, body: Callable[..., Any], args: Sequence[Any], extra: Any = None, /) -> bool:
    """Call `body(*args)`, or replay its launches. False if that is what it returns, to decline."""

def cannot_replay() -> None: ...
def set_replay_mode(mode: int, /) -> None: ...
def forget_replays() -> None: ...
def note_step(arguments: tuple[Any, ...], counts: list[Any], /) -> None: ...
