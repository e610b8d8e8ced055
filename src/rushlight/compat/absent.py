"""Every module of PyTorch's that has no file here. `finder` makes each from its row, when it is first imported.

Most are features that rushlight lacks, and that libraries import whether or not they use them. The others are paths
under which PyTorch keeps what we define elsewhere. A package with nothing of its own needs no row. Names that
libraries only import are in `named.txt`, which `scripts/scan_imports.py` writes.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple


class Row(NamedTuple):
    """What a module holds. Names are separated by spaces, and paths begin below `rushlight`."""

    absent: str = ""  # Placeholders, which raise when they are called.
    why: str = ""  # The end of that error.
    takes: Mapping[str, str] = {}  # From each path, these names: `name`, `new=old` or `*`.
    values: Mapping[str, Any] = {}
    doc: str = ""


_NO_ONNX = "ONNX export takes no translations written for TorchScript's exporter"
_NO_PIPES = "there are no data pipes. Use IterableDataset or Dataset"
_WHOLE_MODELS = "use `fully_shard`"
_PLACEMENTS = "Partial Placement Replicate Shard"
_CHECKPOINT, _FORMAT = "_sharding.checkpoint", "_sharding.checkpoint_format"
_DEVICES, _HINTS = "compat.inert.devices", "compat.inert.hints"
_NO_LIBRARY = Row(takes={_DEVICES: "is_available=never is_built=never"}, doc="A library that rushlight does not use.")
_NO_DEVICE = Row(
    takes={_DEVICES: "is_available=never is_initialized=never device_count empty_cache manual_seed manual_seed_all"},
    doc="A kind of accelerator that rushlight does not support, and that libraries probe for.",
)
_HOOKS = "distributed.algorithms.ddp_comm_hooks"

# PyTorch gives each distribution a module. For each file of ours, the modules that it stands for.
_DISTRIBUTIONS = {
    "_categorical": {
        "categorical": "Categorical", "multinomial": "Multinomial",
        "one_hot_categorical": "OneHotCategorical OneHotCategoricalStraightThrough",
    },
    "_composed": {
        "independent": "Independent", "mixture_same_family": "MixtureSameFamily",
        "transformed_distribution": "TransformedDistribution",
    },
    "_derived": {
        "gumbel": "Gumbel", "half_cauchy": "HalfCauchy", "half_normal": "HalfNormal", "inverse_gamma": "InverseGamma",
        "kumaraswamy": "Kumaraswamy", "log_normal": "LogNormal", "logistic_normal": "LogisticNormal",
        "pareto": "Pareto", "weibull": "Weibull",
    },
    "_gamma": {
        "beta": "Beta", "chi2": "Chi2", "dirichlet": "Dirichlet", "exponential": "Exponential",
        "fishersnedecor": "FisherSnedecor", "gamma": "Gamma",
    },
    "_location_scale": {
        "cauchy": "Cauchy", "generalized_pareto": "GeneralizedPareto", "laplace": "Laplace", "normal": "Normal",
        "studentT": "StudentT", "uniform": "Uniform",
    },
    "_matrix": {"lkj_cholesky": "LKJCholesky", "wishart": "Wishart"},
    "_multivariate": {
        "lowrank_multivariate_normal": "LowRankMultivariateNormal",
        "multivariate_normal": "MultivariateNormal _batch_mahalanobis _batch_mv _precision_to_scale_tril",
    },
    "_relaxed": {
        "continuous_bernoulli": "ContinuousBernoulli", "relaxed_bernoulli": "LogitRelaxedBernoulli RelaxedBernoulli",
        "relaxed_categorical": "ExpRelaxedCategorical RelaxedOneHotCategorical",
    },
    "_trials": {
        "bernoulli": "Bernoulli", "binomial": "Binomial", "geometric": "Geometric",
        "negative_binomial": "NegativeBinomial", "poisson": "Poisson",
    },
    "distribution": {"exp_family": "ExponentialFamily"},
}  # fmt: skip

MODULES = {
    # Devices, and the libraries that PyTorch is built on.
    "__config__": Row(takes={"compat.build": "parallel_info show"}),
    "version": Row(
        takes={"compat.build": "__all__ __getattr__ __version__ debug git_version hip rocm xpu"},
        doc="What libraries ask about the build.",
    ),
    "accelerator": Row(
        takes={
            _DEVICES: "current_accelerator",
            "cuda": """current_device_index=current_device set_device_index=set_device current_stream device_count
                empty_cache is_available set_stream synchronize""",
        },
        doc="The machine's accelerator, which can only be an NVIDIA GPU.",
    ),
    "cpu": Row(
        takes={_DEVICES: "is_available=always device_count=cpu_count current_device set_device synchronize"},
        doc="The CPU, for code that treats every device alike.",
    ),
    "cpu.amp": Row(takes={"amp._cpu": "GradScaler autocast"}, doc="The CPU's forms of `amp`, under their old names."),
    **dict.fromkeys(("mps", "mtia", "xpu"), _NO_DEVICE),
    **dict.fromkeys(("backends.mkl", "backends.mps", "backends.openmp"), _NO_LIBRARY),
    "backends.mkldnn": _NO_LIBRARY._replace(values={"enabled": True, "deterministic": False}),
    # Compilers and exporters.
    "_capture.step": Row(takes={"compiler._functions": "CapturedStep"}),  # Traced modules saved by 0.1 name it.
    "_custom_ops": Row(),
    "_dynamo": Row(
        takes={
            "compiler": "OptimizedModule allow_in_graph assume_constant_result disable graph_break is_compiling reset",
            _HINTS: "config mark_dynamic mark_static mark_static_address maybe_mark_dynamic",
        }
    ),
    "_dynamo._trace_wrapped_higher_order_op": Row(takes={_HINTS: "TransformGetItemToIndex"}),
    "_dynamo.eval_frame": Row(takes={"compiler": "OptimizedModule"}),
    "_dynamo.utils": Row(takes={_HINTS: "disable_cache_limit is_compile_supported", "compat.internals": "warn_once"}),
    "_higher_order_ops.associative_scan": Row(takes={"compiler._control_flow": "associative_scan"}),
    "_higher_order_ops.cond": Row(takes={"compiler._control_flow": "cond"}),
    "_higher_order_ops.while_loop": Row(takes={"compiler._control_flow": "while_loop"}),
    "_higher_order_ops.inline_asm_elementwise": Row("inline_asm_elementwise", "it needs PyTorch's code generator"),
    "_higher_order_ops.out_dtype": Row(takes={"compat.internals": "out_dtype"}),
    "_prims_common": Row(takes={"compat.internals": "make_contiguous_strides_for suggest_memory_format"}),
    "sparse._triton_ops_meta": Row("get_meta minimize update", "there are no Triton kernels to tune"),
    "onnx.symbolic_helper": Row(why=_NO_ONNX, takes={_HINTS: "parse_args"}),
    "onnx.symbolic_opset11": Row("select squeeze unsqueeze", _NO_ONNX),
    "ops": Row(
        takes={"compat.operators": "load_library __getattr__=namespace", "ops.aten": ""},
        doc="`ops.namespace.name`: ATen's operators, and those defined through `library`.",
    ),
    "ops.aten": Row(takes={"compat.operators": "__getattr__=aten_operator __dir__=aten_names"}),
    "utils._mode_utils": Row(takes={"_aten.operators": "no_dispatch=without_dispatch"}),
    "utils.cpp_extension": Row(
        "BuildExtension CUDAExtension CppExtension load load_inline",
        "C++ extensions do not load. Write the op in Python, as an autograd.Function",
        values={"CUDA_HOME": None},
    ),
    # What other libraries' transforms and loaders are built on.
    "_C._functorch": Row(
        takes={
            "compat.running_transforms": """CInterpreter TransformType get_interpreter_stack get_unwrapped
                is_batchedtensor is_functorch_wrapped_tensor is_legacy_batchedtensor""",
            "compat.vmap_steps": "_add_batch_dim _remove_batch_dim",
        }
    ),
    "_functorch.vmap": Row(
        takes={
            "compat.vmap_steps": """_add_batch_dim _broadcast_to_and_flatten _get_name _maybe_remove_batch_dim
                _remove_batch_dim""",
            "utils._pytree": "tree_flatten tree_unflatten",
            "": "Tensor",
        }
    ),
    "utils.data._utils.signal_handling": Row(
        takes={
            _HINTS: """_remove_worker_pids=unwatched _set_SIGCHLD_handler=unwatched _set_worker_pids=unwatched
                _set_worker_signal_handlers=unwatched"""
        }
    ),
    "utils.data.datapipes.datapipe": Row(
        """DFIterDataPipe DataChunk IterDataPipe MapDataPipe _IterDataPipeSerializationWrapper
            _MapDataPipeSerializationWrapper""",
        _NO_PIPES,
        {_HINTS: "functional_datapipe"},
    ),
    "utils.data.datapipes.iter": Row("Batcher", _NO_PIPES),
    "utils.data.datapipes.iter.combinatorics": Row("ShufflerIterDataPipe", _NO_PIPES),
    "utils._contextlib": Row(takes={"_tape.modes": "_DecoratorContextManager=Mode"}),
    "autograd.profiler_util": Row(takes={"profiler": "EventList FunctionEvent FunctionEventAvg"}),
    "_guards": Row(takes={_HINTS: "active_fake_mode detect_fake_mode=active_fake_mode"}),
    "_VF": Row(takes={"": "__getattr__"}),
    "_inductor.config": Row(
        doc="Libraries set options here for PyTorch's code generator. None changes anything.",
        takes={_HINTS: "patch"},
        values={"triton": SimpleNamespace(), "max_autotune_gemm_search_space": "DEFAULT"},
    ),
    "_inductor.decomposition": Row(takes={_HINTS: "register_decomposition"}),
    "_subclasses": Row(takes={"_subclasses.fake_tensor": "*"}),
    "_subclasses.fake_tensor": Row("FakeTensor FakeTensorMode", "use tensors on the meta device", {_HINTS: "is_fake"}),
    "_library.infer_schema": Row(takes={"library": "infer_schema"}),
    "_library.custom_ops": Row(takes={"library": "CustomOpDef custom_op"}),
    "profiler.profiler": Row(takes={"profiler": "*", "profiler._session": "_default_schedule_fn"}),
    "backends.opt_einsum": _NO_LIBRARY._replace(values={"enabled": False, "strategy": None}),
    "_jit_internal": Row(takes={_HINTS: "_copy_to_script_wrapper", "jit": "Final export ignore is_scripting unused"}),
    "utils._triton": Row(takes={_DEVICES: "has_triton=never has_triton_package=never"}),
    "_C._cpu": Row(doc="Libraries probe it for the instruction sets of PyTorch's kernels, and find none."),
    "_C._profiler": Row(takes={_HINTS: "_ExperimentalConfig", "profiler": "ProfilerActivity"}),
    "nn.utils._named_member_accessor": Row(takes={"compat.internals": "swap_tensor"}),
    "cuda.amp.autocast_mode": Row(takes={"cuda.amp": "autocast custom_bwd custom_fwd"}, doc="A part of `cuda.amp`."),
    "cuda.amp.common": Row(
        takes={"compat.internals": "amp_definitely_not_available"},
        doc="A check that libraries make before they scale a loss.",
    ),
    "cuda.amp.grad_scaler": Row(takes={"cuda.amp": "GradScaler"}),
    "cuda.comm": Row("broadcast broadcast_coalesced gather reduce_add scatter", "use the collectives of `distributed`"),
    "classes": Row("load_library", "extensions compiled against PyTorch do not load"),
    "utils.data.graph_settings": Row("apply_random_seed apply_sharding apply_shuffle_settings", _NO_PIPES),
    # Tensors and layers.
    "_tensor_str": Row(
        takes={
            "_ops.objects.printing": "PRINT_OPTS=OPTIONS _tensor_str=contents _add_suffixes=with_notes",
            "compat.internals": "printoptions",
        }
    ),
    "functional": Row(
        takes={
            "": """atleast_1d atleast_2d atleast_3d block_diag broadcast_shapes broadcast_tensors cartesian_prod cdist
                chain_matmul einsum istft meshgrid norm split stft tensordot unique unique_consecutive unravel_index""",
        },
        doc="Where PyTorch defines some of the functions of `torch`.",
    ),
    "quantization": Row(takes={"ao.quantization": "*"}, doc="The earlier name of `ao.quantization`."),
    **{
        f"quantization.{module}": Row(takes={"ao.quantization": "*"}, doc="The earlier name of `ao.quantization`.")
        for module in ("fake_quantize", "observer", "qconfig", "quantization_mappings", "stubs")
    },
    **{
        f"nn.{path}": Row(takes={f"ao.nn.{path}": "*"}, doc=f"The earlier name of `ao.nn.{path}`.")
        for path in ("intrinsic", "intrinsic.qat", "intrinsic.quantized", "qat", "quantized", "quantized.dynamic")
    },
    "nested._internal.nested_tensor": Row(takes={"_layouts.nested": "NestedTensor _rebuild_njt"}),
    "_dynamo.decorators": Row(takes={"_layouts.nested": "_DimRange"}),
    "masked": Row("MaskedTensor as_masked_tensor masked_tensor", "keep the mask beside the tensor, and use `where`"),
    "nn.parallel.scatter_gather": Row("gather scatter scatter_kwargs", "DataParallel runs on one device"),
    "types": Row(
        takes={
            "compat.type_names": "Device FileLike Number Sequence Size Tensor _TensorOrTensors _size",
            "": "_device=device _dtype=dtype _layout=layout device dtype layout",
        },
        values={"_int": int, "_float": float, "_bool": bool, "__all__": ["Device", "FileLike", "Number"]},
        doc="Names that libraries use in annotations.",
    ),
    # Libraries also import from these what PyTorch's happen to import themselves.
    **{
        f"distributions.{module}": Row(
            takes={"distributions": "Distribution constraints", f"distributions.{file}": names},
            values={"__all__": [name for name in names.split() if name[0] != "_"]},
        )
        for file, modules in _DISTRIBUTIONS.items()
        for module, names in modules.items()
    },
    # Imported by the package, so that every class knows its path before it is pickled.
    "distributions._every_module": Row(
        takes={f"distributions.{module}": "" for modules in _DISTRIBUTIONS.values() for module in modules}
    ),
    # Training on several ranks.
    "distributed._c10d": Row(
        takes={"distributed": "ProcessGroup ReduceOp Store Work", "nn.parallel._reducer": "Reducer"}
    ),
    "distributed._composable.fsdp": Row(
        takes={"distributed.fsdp": "CPUOffloadPolicy FSDPModule MixedPrecisionPolicy fully_shard"}
    ),
    "distributed._functional_collectives": Row(
        "AsyncCollectiveTensor all_reduce all_to_all_single_autograd wait_tensor",
        "use the collectives of `distributed` itself",
    ),
    "distributed._tensor": Row(takes={"distributed.tensor": "*"}),
    "distributed._tensor.experimental": Row(takes={"distributed.tensor.experimental": "*"}),
    "distributed.algorithms.join": Row("Join", "give each rank as many batches, as DistributedSampler does"),
    f"{_HOOKS}.default_hooks": Row(
        "bf16_compress_hook bf16_compress_wrapper fp16_compress_hook fp16_compress_wrapper",
        "gradients always travel at full precision",
    ),
    f"{_HOOKS}.post_localSGD_hook": Row(
        "PostLocalSGDState post_localSGD_hook", "gradients are averaged in every step outside `no_sync`"
    ),
    f"{_HOOKS}.powerSGD_hook": Row(
        "PowerSGDState batched_powerSGD_hook powerSGD_hook", "gradients always travel whole"
    ),
    "distributed.autograd": Row(
        "backward context get_gradients", "there is no RPC. Use collectives", {_DEVICES: "is_available=never"}
    ),
    "distributed.checkpoint": Row(
        "DefaultLoadPlanner DefaultSavePlanner",
        "`save` and `load` plan by themselves",
        {
            _CHECKPOINT: "CheckpointException FileSystemReader FileSystemWriter async_save load save",
            _FORMAT: "BytesStorageMetadata ChunkStorageMetadata Metadata TensorStorageMetadata",
        },
    ),
    "distributed.checkpoint.api": Row(takes={_CHECKPOINT: "CheckpointException"}),
    "distributed.checkpoint.default_planner": Row(
        takes={"distributed.checkpoint": "DefaultLoadPlanner DefaultSavePlanner"}
    ),
    "distributed.checkpoint.filesystem": Row(
        takes={_CHECKPOINT: "FileSystemReader FileSystemWriter", _FORMAT: "_StorageInfo"}
    ),
    "distributed.checkpoint.format_utils": Row(takes={_CHECKPOINT: "dcp_to_torch_save"}),
    "distributed.checkpoint.metadata": Row(
        takes={
            _FORMAT: """BytesStorageMetadata ChunkStorageMetadata Metadata MetadataIndex StorageMeta TensorProperties
                TensorStorageMetadata _MEM_FORMAT_ENCODING"""
        }
    ),
    "distributed.checkpoint.state_dict": Row(
        takes={
            "_sharding.state_dicts": """StateDictOptions get_model_state_dict get_optimizer_state_dict get_state_dict
                set_model_state_dict set_optimizer_state_dict set_state_dict"""
        },
        doc="State dicts of a model and its optimizer, with keys that do not depend on how they are sharded.",
    ),
    "distributed.checkpoint.stateful": Row(takes={_CHECKPOINT: "Stateful"}),
    "distributed.constants": Row(takes={"distributed": "default_pg_timeout"}),
    "distributed.distributed_c10d": Row(takes={"distributed": "*", "compat.internals": "_get_default_group"}),
    "distributed.elastic.multiprocessing.api": Row(takes={"compat.inert.launching": "SignalException"}),
    "distributed.elastic.multiprocessing.errors": Row(takes={"compat.inert.launching": "ChildFailedError record"}),
    "distributed.fsdp": Row(
        "CPUOffload FullyShardedDataParallel ShardingStrategy",
        _WHOLE_MODELS,
        {
            "_sharding.fsdp": """CPUOffloadPolicy FSDPModule MixedPrecisionPolicy OffloadPolicy UnshardHandle
                fully_shard register_fsdp_forward_method"""
        },
    ),
    "distributed.fsdp.fully_sharded_data_parallel": Row(
        takes={"distributed.fsdp": "CPUOffload FullyShardedDataParallel ShardingStrategy"}
    ),
    "distributed.fsdp.wrap": Row("transformer_auto_wrap_policy", _WHOLE_MODELS),
    "distributed.optim": Row(
        "DistributedOptimizer PostLocalSGDOptimizer ZeroRedundancyOptimizer",
        "`fully_shard` shards the state of any optimizer from `optim`",
    ),
    "distributed.rpc": Row(
        "RRef init_rpc rpc_async rpc_sync",
        "use the collectives of `distributed`, or `send` and `recv`",
        {_DEVICES: "is_available=never"},
    ),
    "distributed.tensor": Row(
        takes={
            "_sharding.placements": _PLACEMENTS,
            "_sharding.tensors": "DTensor distribute_module distribute_tensor empty full ones rand randn zeros",
            "distributed.device_mesh": "*",
        },
        doc="Tensors that are spread over the ranks of a mesh.",
    ),
    "distributed.tensor._utils": Row(takes={"_sharding.tensors": "compute_local_shape_and_global_offset"}),
    "distributed.tensor.experimental": Row(
        "local_map register_sharding",
        "use `to_local` and `from_local`",
        {"_sharding.propagation": "implicit_replication"},
    ),
    "distributed.tensor.parallel": Row(
        "loss_parallel",
        "a loss gathers its operands by itself",
        {
            "_sharding.parallel": """ColwiseParallel ParallelStyle PrepareModuleInput PrepareModuleOutput
                RowwiseParallel SequenceParallel parallelize_module"""
        },
    ),
    "distributed.tensor.parallel.style": Row(takes={"distributed.tensor.parallel": "*"}),
    "distributed.tensor.placement_types": Row(takes={"_sharding.placements": f"{_PLACEMENTS} _StridedShard"}),
    "distributed.utils": Row(takes={"compat.internals": "_sync_module_states"}),
}
