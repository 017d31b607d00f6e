"""Staying usable in a forked process, which is how multiprocessing and DataLoader start workers on Linux."""

import os
import weakref
from typing import Any

import torch

_watchers: weakref.WeakSet[Any] = weakref.WeakSet()


def call_after_fork(watcher: Any) -> None:
    """Have watcher.after_fork() called in every child, for as long as the watcher lives."""
    _watchers.add(watcher)


def _in_child() -> None:
    torch.set_num_threads(1)  # with more, PyTorch would wait for the parent's threads, which the child lacks
    for watcher in _watchers:
        watcher.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
