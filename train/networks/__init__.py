"""The generators, the networks that judge their work, and their export to ONNX."""
