"""A funnel-shaped neural network. PyTorch trains it; it is kept, and used, as plain arrays."""

from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from cadrisk.arrays import Array, to_risks
from cadrisk.pipeline.learners import Classifier


class FunnelMLP(Classifier):
    """Batch norm, dropout and Adam, stopping early on a seeded part of its own training rows."""

    requires = "torch"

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

    def _learn(self, X: Array, y: Array) -> None:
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
        inputs, targets = torch.tensor(X.copy(), dtype=torch.float32), torch.tensor(y)

        def loss(rows: Array) -> Any:
            # With the first class's logit fixed at zero, two classes give binary cross-entropy with logits.
            return nn.functional.cross_entropy(
                nn.functional.pad(network(inputs[rows]), (1, 0)), targets[rows]
            )

        watched, taught = np.split(random.permutation(len(y)), [max(1, len(y) * 15 // 100)])
        optimiser = torch.optim.Adam(network.parameters(), self.learning_rate)
        lowest, best_epoch, best = np.inf, 0, deepcopy(network.state_dict())
        for epoch in range(self.epochs):
            network.train()
            for batch in np.array_split(random.permutation(taught), max(1, len(taught) // self.batch_size)):
                optimiser.zero_grad()
                loss(batch).backward()
                optimiser.step()
            network.eval()
            if (current := loss(watched).item()) < lowest:
                lowest, best_epoch, best = current, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= self.patience:
                break
        network.load_state_dict(best)
        layers = [nn.utils.fuse_linear_bn_eval(linear, norm) for linear, norm, *_ in blocks] + [network[-1]]
        self.weights_ = [layer.weight.detach().numpy().astype(float) for layer in layers]
        self.biases_ = [layer.bias.detach().numpy().astype(float) for layer in layers]

    def risks(self, X: Array) -> Array:
        for weights, bias in zip(self.weights_[:-1], self.biases_[:-1], strict=True):
            X = np.maximum(X @ weights.T + bias, 0)
        return to_risks(softmax(np.pad(X @ self.weights_[-1].T + self.biases_[-1], ((0, 0), (1, 0))), axis=1))
