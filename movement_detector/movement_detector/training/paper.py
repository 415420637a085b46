"""The paper's classifier: one hidden layer of 32, trained full batch on filtered windows."""

from collections.abc import Callable

import numpy as np
import torch

from movement_detector.inference.classifier import RegionClassifier, Scaling
from movement_detector.model import PAPER, Model
from movement_detector.training.perceptron import export, perceptron, repeatable
from movement_detector.training.survey import Survey
from rssi_common.readings import NOT_HEARD_DBM, Readings
from rssi_filter.gaussian import SIGMAS, WINDOW, gaussian_mean

HIDDEN = 32
LEARNING_RATE = 0.01
EPOCHS = 300
OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    'SGD': torch.optim.SGD,
    'Adam': torch.optim.Adam,
    'RMSProp': torch.optim.RMSprop,
    'AdaGrad': torch.optim.Adagrad,
    'AdaDelta': torch.optim.Adadelta,
}


def train_paper(
    readings: Readings,
    *,
    optimiser: str = 'Adam',
    epochs: int = EPOCHS,
    seed: int = 0,
    window: int = WINDOW,
    sigmas: float = SIGMAS,
    on_epoch: Callable[[int, Model, float], object] | None = None,
) -> Model:
    """Train on a labelled survey. `on_epoch` gets the epoch (from 1), its model and its loss."""
    survey = Survey.of(readings)
    windows, point = survey.windows(window)
    filtered = gaussian_mean(windows, sigmas)
    filled = np.nan_to_num(filtered, nan=NOT_HEARD_DBM)
    scaling = Scaling(filled.mean(axis=0), filled.std(axis=0).clip(min=1))
    inputs = torch.from_numpy(scaling.paper(filtered))
    labels = torch.from_numpy(survey.region[point])

    def model() -> Model:
        classifier = RegionClassifier(scaling, export(network))
        return Model(
            PAPER, survey.anchors, survey.regions, window, sigmas, survey.round_s, classifier
        )

    with repeatable(seed):
        network = perceptron(len(survey.anchors), HIDDEN, len(survey.regions))
        descent = OPTIMISERS[optimiser](network.parameters(), lr=LEARNING_RATE)
        for epoch in range(1, epochs + 1):
            descent.zero_grad()
            loss = torch.nn.functional.cross_entropy(network(inputs), labels)
            torch.autograd.backward(loss)
            descent.step()
            if on_epoch:
                on_epoch(epoch, model(), loss.item())
    return model()
