"""Faces, media, anonymizers and analysis. Imports neither torch nor streamlit."""

import os

VERSION = "0.1.0"

# ONNX Runtime reads this when it is imported. Otherwise it stores a device id and reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
