"""Everything that needs torch."""

import core  # noqa: F401  # switches off telemetry before a module here can import ONNX Runtime through torch
