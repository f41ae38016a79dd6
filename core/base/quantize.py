"""Networks in 8-bit integers, which a CPU runs two to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from mien.core.base.arrays import Array

_LAYERS = ["Conv", "Relu", "Add", "Mul", "Resize", "DepthToSpace", "MaxPool", "AveragePool", "Pad"]


class _Examples(CalibrationDataReader):
    def __init__(self, inputs: Iterable[dict[str, Array]]) -> None:
        self._inputs = iter(inputs)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def quantized(model: bytes, examples: Iterable[dict[str, Array]]) -> bytes:
    """`examples` are inputs like those to come. They set the range of each layer."""
    with tempfile.TemporaryDirectory() as folder:
        plain, small = Path(folder, "plain.onnx"), Path(folder, "small.onnx")
        options = onnxruntime.SessionOptions()  # folds the casts of half-precision weights into constants
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath, options.log_severity_level = str(plain), 3
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        logging.disable(logging.WARNING)  # it advises the step above
        try:
            quantize_static(
                plain,
                small,
                _Examples(examples),
                op_types_to_quantize=_LAYERS,
                per_channel=True,
                reduce_range=True,  # with all 8 bits, sums overflow on processors without VNNI
                activation_type=QuantType.QUInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        return small.read_bytes()
