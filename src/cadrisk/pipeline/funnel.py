"""A funnel-shaped neural network. PyTorch trains it; it is kept, and used, as plain arrays."""

from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from cadrisk.arrays import Array
from cadrisk.model.predictors.linear import Network
from cadrisk.pipeline.learners import Classifier

_WATCHED_PERCENT = 15  # of the training rows, to stop early on


class FunnelMLP(Classifier):
    """Batch norm, dropout and Adam, stopping early on a seeded part of its own training rows."""

    def __init__(
        self,
        layers: tuple[int, ...] = (64, 32, 16),
        dropout: float = 0.3,
        learning_rate: float = 0.005,
        batch_size: int = 128,
        epochs: int = 100,
        patience: int = 10,
        random_state: Any = None,
    ) -> None:
        self.layers = layers
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.patience = patience
        self.random_state = random_state

    def _learn(self, X: Array, y: Array) -> Network:
        import torch
        from torch import nn

        torch.set_num_threads(1)
        random = check_random_state(self.random_state)
        torch.manual_seed(random.randint(2**31 - 1))
        blocks = [
            (nn.Linear(*sizes), nn.BatchNorm1d(sizes[1]), nn.ReLU(), nn.Dropout(self.dropout))
            for sizes in pairwise([X.shape[1], *self.layers])
        ]
        network = nn.Sequential(*sum(blocks, ()), nn.Linear(self.layers[-1], len(self.classes_) - 1))
        inputs = torch.tensor(X.copy(), dtype=torch.float32)
        targets = torch.tensor(y)

        def loss(rows: Array) -> Any:
            # With the first class's logit fixed at zero, two classes give binary cross-entropy with logits.
            return nn.functional.cross_entropy(
                nn.functional.pad(network(inputs[rows]), (1, 0)), targets[rows]
            )

        watched, taught = np.split(random.permutation(len(y)), [max(1, len(y) * _WATCHED_PERCENT // 100)])
        optimiser = torch.optim.Adam(network.parameters(), self.learning_rate)
        lowest_loss = np.inf
        best_epoch = 0
        best_state = deepcopy(network.state_dict())
        for epoch in range(self.epochs):
            network.train()
            for batch in np.array_split(random.permutation(taught), max(1, len(taught) // self.batch_size)):
                optimiser.zero_grad()
                loss(batch).backward()
                optimiser.step()
            network.eval()
            if (current := loss(watched).item()) < lowest_loss:
                lowest_loss = current
                best_epoch = epoch
                best_state = deepcopy(network.state_dict())
            elif epoch - best_epoch >= self.patience:
                break
        network.load_state_dict(best_state)
        layers = [nn.utils.fuse_linear_bn_eval(linear, norm) for linear, norm, *_ in blocks] + [network[-1]]
        weights = [layer.weight.detach().numpy().astype(float) for layer in layers]
        biases = [layer.bias.detach().numpy().astype(float) for layer in layers]
        return funnel_network(weights, biases)


def funnel_network(weights: list[Array], biases: list[Array]) -> Network:
    """From PyTorch's layers, whose last leaves out the first class's logit of zero."""
    last_weights = np.pad(weights[-1], ((1, 0), (0, 0)))
    last_biases = np.pad(biases[-1], (1, 0))
    by_input = tuple(layer.T for layer in [*weights[:-1], last_weights])
    return Network(by_input, (*biases[:-1], last_biases), "relu", "softmax")
