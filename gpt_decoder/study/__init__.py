"""Experiments on a decoder, and checks of a student's own code. A result draws itself in a notebook."""

from ..display.notebook import set_language
from .attention_map import attention, cross_attention
from .beams import beam_tree
from .cache import cache_cost
from .checks.attention import check_attention, check_mask
from .checks.block import check_block
from .checks.cache import check_cache
from .checks.cache_size import check_cache_bytes
from .checks.generation import check_generation, check_greedy
from .checks.heads import check_heads
from .checks.learning import check_loss, check_step
from .checks.probabilities import check_confidence, check_top_p
from .comparison import compare
from .live_training import train
from .logit_lens import layers
from .mask import forget_the_mask
from .own_parts import run_with
from .surprisal import surprise
from .tokenization import tokens

__all__ = [
    "attention",
    "beam_tree",
    "cache_cost",
    "check_attention",
    "check_block",
    "check_cache",
    "check_cache_bytes",
    "check_confidence",
    "check_generation",
    "check_greedy",
    "check_heads",
    "check_loss",
    "check_mask",
    "check_step",
    "check_top_p",
    "compare",
    "cross_attention",
    "forget_the_mask",
    "layers",
    "run_with",
    "set_language",
    "surprise",
    "tokens",
    "train",
]
