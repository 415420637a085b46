"""Networks in PyTorch, and their export to NumPy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import torch

from movement_detector.inference.mlp import Mlp


def perceptron(*sizes: int) -> torch.nn.Sequential:
    """Return dense layers of these sizes, with ReLU between them."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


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


def descend(
    module: torch.nn.Module, loss: Callable[[], torch.Tensor], steps: int, rate: float, decay: float
) -> None:
    """Run Adam on a fresh batch at each step, at a rate that rises briefly and then falls to 0."""
    adam = torch.optim.AdamW(module.parameters(), rate, weight_decay=decay, fused=True)
    for step in range(steps):
        adam.param_groups[0]['lr'] = rate * min(20 * (step + 1) / steps, 1 - step / steps)
        adam.zero_grad()
        torch.autograd.backward(loss())
        adam.step()
