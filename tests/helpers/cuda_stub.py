"""Run a script on a machine with no GPU, under the real `spaces` package: python cuda_stub.py app.py

In the app's own process, `spaces` imitates CUDA and refuses any real use of it. In the worker that it forks for a call,
it reads the weights back from its own file and sends them to the GPU, for which the CPU stands in here.
"""

import mmap
import os
import runpy
import sys
from functools import partial

import torch


def look_like_a_cuda_build():
    """Each of these does what it does in PyPI's build of torch, which a Space on ZeroGPU has."""
    torch.version.cuda = "13.0"
    torch.cuda._is_in_bad_fork = bool  # `spaces` pickles this function, which must return False.
    torch.cuda.synchronize = lambda: None
    torch._C._cuda_init = lambda: None  # `spaces` replaces this with a function that raises.
    torch._C._accelerator_getAccelerator = lambda: torch.device("cuda")
    torch._C._accelerator_getDeviceIndex = lambda: torch._C._cuda_init()
    # That build's first backward pass loads the CUDA driver, even for tensors on the CPU.
    torch.autograd.backward = lambda *_, **__: torch._C._cuda_init()
    torch.autograd.grad = lambda *_, **__: torch._C._cuda_init()


def on_the_cpu(create, *arguments, **options):
    return create(*arguments, **options | ({"device": "cpu"} if options.get("device") == "cuda" else {}))


def page_aligned(tensor):
    """`spaces` reads its file with O_DIRECT, which needs the alignment that pinned memory has."""
    return torch.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype).view(tensor.shape).copy_(tensor)


def let_the_cpu_be_the_gpu():
    torch.Tensor.cuda = lambda tensor, **_: tensor.clone()
    torch.Tensor.pin_memory = page_aligned
    torch.tensor, torch.empty = partial(on_the_cpu, torch.tensor), partial(on_the_cpu, torch.empty)


if __name__ == "__main__":
    look_like_a_cuda_build()
    os.register_at_fork(after_in_child=let_the_cpu_be_the_gpu)
    sys.path[0] = os.getcwd()
    runpy.run_path(sys.argv[1], run_name="__main__")
