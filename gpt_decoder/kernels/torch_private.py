"""The private parts of PyTorch that we use. tests/test_private_parts.py fails when one of them changes."""

from torch import nn
from torch.nn.modules import module as all_modules


def has_forward_hook(module: nn.Module) -> bool:
    """PyTorch has no public way to list hooks. A hook may belong to this module, or be global."""
    own = module._forward_hooks or module._forward_pre_hooks
    return bool(own or all_modules._global_forward_hooks or all_modules._global_forward_pre_hooks)
