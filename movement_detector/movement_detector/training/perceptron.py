"""Networks in PyTorch, and their export to NumPy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise

import torch

from movement_detector.inference.mlp import Mlp


def perceptron(*sizes: int) -> torch.nn.Sequential:
    """Return dense layers of these sizes, with ReLU between them."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def trainable(network: Mlp) -> torch.nn.Sequential:
    """Undo `export`."""
    module = perceptron(len(network.weights[0]), *map(len, network.biases))
    layers = [layer for layer in module if isinstance(layer, torch.nn.Linear)]
    for layer, weight, bias in zip(layers, network.weights, network.biases, strict=True):
        layer.load_state_dict({'weight': torch.tensor(weight.T), 'bias': torch.tensor(bias)})
    return module


def export(module: torch.nn.Sequential) -> Mlp:
    """Return a copy that needs only NumPy."""
    layers = [layer for layer in module if isinstance(layer, torch.nn.Linear)]
    return Mlp(
        tuple(layer.weight.detach().numpy().T.copy() for layer in layers),
        tuple(layer.bias.detach().numpy().copy() for layer in layers),
    )


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed PyTorch and keep it to one thread, which is also quickest for networks this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


class Descent:
    """Adam on a fresh batch at each step, at a rate that rises briefly and then falls to 0."""

    def __init__(self, module: torch.nn.Module, steps: int, rate: float, decay: float) -> None:
        self._adam = torch.optim.AdamW(module.parameters(), rate, weight_decay=decay, fused=True)
        self._rates = (rate * min(20 * (i + 1) / steps, 1 - i / steps) for i in range(steps))

    def run(self, loss: Callable[[], torch.Tensor], steps: int) -> None:
        """Take the next steps."""
        for rate in islice(self._rates, steps):
            self._adam.param_groups[0]['lr'] = rate
            self._adam.zero_grad()
            torch.autograd.backward(loss())
            self._adam.step()
