"""Training with transformers' Trainer, and measuring a model on a text."""
