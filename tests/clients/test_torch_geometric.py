import pytest
import torch
import torch_geometric.nn as layers
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.datasets import KarateClub
from torch_geometric.loader import DataLoader

PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def test_a_graph_convolution_is_its_dense_formula():
    layer, x = layers.GCNConv(4, 2), torch.randn(3, 4)
    adjacency = torch.eye(3).index_put(tuple(PATH), torch.tensor(1.0))
    scale = adjacency.sum(1).rsqrt()
    ours, dense = layer(x, PATH), scale[:, None] * adjacency * scale @ layer.lin(x) + layer.bias
    assert_close(ours, dense)
    assert_close(*(torch.autograd.grad(each.square().sum(), layer.lin.weight) for each in (ours, dense)))


@pytest.mark.parametrize("kind", [layers.GAT, layers.GraphSAGE, layers.GIN])
def test_a_batch_of_graphs_gives_what_each_gives_alone(kind):
    model, graphs = kind(-1, 8, num_layers=2), [Data(torch.randn(3, 4), PATH) for _ in range(3)]
    (batch,) = DataLoader(graphs, batch_size=3)
    pooled = layers.global_max_pool(model(batch.x, batch.edge_index), batch.batch)
    assert_close(pooled, torch.stack([model(graph.x, PATH).amax(0) for graph in graphs]))


def test_four_labels_teach_a_network_the_karate_club():
    graph, model = KarateClub()[0], layers.GCN(34, 16, num_layers=2, out_channels=4)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(60):
        optimizer.zero_grad()
        logits = model(graph.x, graph.edge_index)
        torch.nn.functional.cross_entropy(logits[graph.train_mask], graph.y[graph.train_mask]).backward()
        optimizer.step()
    assert (logits.argmax(1) == graph.y).float().mean() > 0.65
