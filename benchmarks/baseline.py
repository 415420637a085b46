"""The plain way to write these nodes: a message for each scan, and PyTorch in the detector.

Run as `python -m benchmarks.baseline NODE --ros-args ...`, in place of the driver or the detector.
"""

import sys
from dataclasses import replace

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.ros.node import DetectorNode
from rssi_common.ros.entry import spin
from rssi_driver.aggregator import ScanBatch
from rssi_driver.ros.node import DriverNode


class MessagePerScan(DriverNode):
    def _publish(self, batch: ScanBatch) -> None:
        for scans in [[scan] for scan in batch.scans] or [[]]:
            super()._publish(replace(batch, scans=scans))


def infer_with_pytorch() -> None:
    import torch

    def forward(network: Mlp, inputs: Floats) -> Floats:
        values = torch.tensor(inputs).movedim(0, -1)
        with torch.inference_mode():
            for layer, (weight, bias) in enumerate(
                zip(network.weights, network.biases, strict=True)
            ):
                values = values.relu() if layer else values
                values = values @ torch.as_tensor(weight) + torch.as_tensor(bias)
        return values.movedim(-1, 0).contiguous().numpy()

    Mlp.__call__ = forward  # type: ignore[method-assign, assignment]


if __name__ == '__main__':
    if sys.argv[1] == 'detector':
        infer_with_pytorch()
        spin(DetectorNode)
    else:
        spin(MessagePerScan)
