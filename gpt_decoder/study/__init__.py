"""Experiments on a decoder, one call each. A result has plain fields, and draws itself in a notebook."""

from ..display.notebook import set_language
from .attention_map import attention, cross_attention
from .beams import beam_tree
from .cache import cache_cost
from .comparison import compare
from .logit_lens import layers
from .mask import forget_the_mask
from .surprisal import surprise
from .tokenization import tokens

__all__ = [
    "attention",
    "beam_tree",
    "cache_cost",
    "compare",
    "cross_attention",
    "forget_the_mask",
    "layers",
    "set_language",
    "surprise",
    "tokens",
]
