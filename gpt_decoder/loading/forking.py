"""Staying usable in a forked process, which is how multiprocessing and DataLoader start their workers on Linux.

A child has none of its parent's threads. With more than one thread, PyTorch would wait for them for ever.
"""

import os
import weakref
from collections.abc import Callable
from typing import Any

import torch

_watchers: weakref.WeakKeyDictionary[Any, Callable[[Any], None]] = weakref.WeakKeyDictionary()
_FIRST_PROCESS = os.getpid()


def limit_threads_if_forked() -> None:
    """Call this before loading a model. A child that uses no model of ours keeps its threads."""
    if os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)


def watch_forks(watcher: Any, after_fork: Callable[[Any], None] = lambda watcher: None) -> None:
    """For as long as the watcher lives, every child limits PyTorch to one thread and calls after_fork(watcher)."""
    limit_threads_if_forked()
    _watchers[watcher] = after_fork


def _in_child() -> None:
    for watcher, after_fork in list(_watchers.items()):
        limit_threads_if_forked()
        after_fork(watcher)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
