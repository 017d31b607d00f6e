"""Decoding: from a model's scores to a chosen token. No file here calls a model."""
