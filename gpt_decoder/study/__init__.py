"""Experiments on a model: what each strategy writes, where attention goes, and what the cache costs."""
