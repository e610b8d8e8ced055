"""Each pass takes a graph, and returns nodes that leave the same in its inputs and outputs."""

from rushlight._graph.passes.attention import attend_in_place
from rushlight._graph.passes.batching import batch_terms
from rushlight._graph.passes.convolutions import fuse_convolutions
from rushlight._graph.passes.patterns import rewrite_patterns
from rushlight._graph.passes.products import fuse_products
from rushlight._graph.passes.tidying import drop_dead_work, drop_repeated_work, rename_overwritten

PASSES = (
    rename_overwritten,
    drop_repeated_work,
    rewrite_patterns,
    attend_in_place,
    drop_dead_work,
    fuse_products,
    fuse_convolutions,
    batch_terms,
)
