"""Train a small network to draw a ring, a path or a star of a given size, with `fngw_loss`.

The targets' nodes are shuffled at every step, so a loss that compared entries could not learn them.
"""

import torch
from torch import nn

from graphpred.neural import GraphBatch, fngw_loss

SHAPES, SIZES, LARGEST = ("ring", "path", "star"), (4, 5, 6), 6


def target(shape, n):
    """(A, F, E): F is each node's degree, and E marks the edges that end at a leaf."""
    adjacency = torch.zeros(n, n)
    for node in range(0 if shape == "ring" else 1, n):
        other = 0 if shape == "star" else node - 1
        adjacency[node, other] = adjacency[other, node] = 1
    order = torch.randperm(n)
    adjacency = adjacency[order][:, order]
    degree = adjacency.sum(dim=1)
    leaf = degree == 1
    return adjacency, degree[:, None] / LARGEST, (adjacency * (leaf | leaf[:, None]))[..., None]


class Decoder(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh())
        self.nodes, self.pairs = nn.Linear(64, LARGEST), nn.Linear(64, 2 * LARGEST**2)

    def forward(self, codes, sizes):
        hidden = self.hidden(codes)
        pairs = self.pairs(hidden).view(-1, LARGEST, LARGEST, 2)
        pairs = (pairs + pairs.transpose(1, 2)).sigmoid()
        mask = torch.arange(LARGEST) < sizes[:, None]
        return GraphBatch(pairs[..., 0], self.nodes(hidden)[..., None], pairs[..., 1:], mask=mask)


def train(steps=200):
    """The mean loss at each step."""
    torch.manual_seed(0)
    cases = [(shape, n) for shape in SHAPES for n in SIZES]
    codes, sizes = torch.eye(len(cases)), torch.tensor([n for _, n in cases])
    decoder = Decoder(len(cases))
    optimiser = torch.optim.Adam(decoder.parameters(), lr=0.01)
    losses = []
    for _ in range(steps):
        loss = fngw_loss(decoder(codes, sizes), [target(*case) for case in cases]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    for step, loss in list(enumerate(train()))[::20]:
        print(f"step {step:3}  loss {loss:.5f}")
