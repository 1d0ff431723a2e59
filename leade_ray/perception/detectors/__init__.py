"""Detectors: two built in, and the user's own as a Python class or an ONNX model."""
