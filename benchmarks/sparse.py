"""Time sparse products on a graph of a million edges, and training steps of a sparse embedding, beside PyTorch.

python benchmarks/sparse.py [--only REGEX] [--threads N] [--cpu-time]
"""

import warnings
from types import ModuleType

import numpy as np
from timing import Jobs, compare, passes

NODES, EDGES, FEATURES = 100_000, 1_000_000, 32
ROWS, BATCH = 200_000, 4096
GRAPHS, OPTIMIZERS = ("csr", "coo"), ("SGD", "Adagrad", "SparseAdam")


def graph_jobs(library: ModuleType, layout: str) -> Jobs:
    """Yield the product with fixed edge weights: PyTorch's gradient for learned ones would take 40 GB in COO."""
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(NODES, size=(2, EDGES)), rng.standard_normal(EDGES, np.float32)
    graph = library.sparse_coo_tensor(library.tensor(edges), library.tensor(weights), (NODES, NODES)).coalesce()
    graph = graph.to_sparse_csr() if layout == "csr" else graph
    features = library.tensor(rng.standard_normal((NODES, FEATURES), np.float32), requires_grad=True)
    yield from passes("product", "mm(graph, features)", {"mm": library.sparse.mm, "graph": graph, "features": features})
    if layout == "csr":
        yield from passes("square", "mm(graph, graph)", {"mm": library.sparse.mm, "graph": graph})


def embedding_jobs(library: ModuleType, name: str) -> Jobs:
    table = library.nn.Embedding(ROWS, FEATURES, sparse=True)
    optimizer = getattr(library.optim, name)(table.parameters(), lr=0.01)
    batch = library.tensor(np.random.default_rng(0).integers(ROWS, size=BATCH))

    def step() -> None:
        optimizer.zero_grad()
        table(batch).square().mean().backward()
        optimizer.step()

    yield "embedding step", step


def jobs(library: ModuleType, case: str) -> Jobs:
    return graph_jobs(library, case) if case in GRAPHS else embedding_jobs(library, case)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse")
    compare(__doc__, GRAPHS + OPTIMIZERS, jobs)
