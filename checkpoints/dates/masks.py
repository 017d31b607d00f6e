"""Which tokens each token may see. A mask is [batch or 1, 1, queries, keys], and True where a query may see a key."""

import torch
from torch import Tensor
from torch.nn import functional


def causal_mask(query_index: Tensor, key_index: Tensor) -> Tensor:
    """A token sees itself and those before it. query_index is a column, and key_index a row.

    With two tokens in the cache and three new ones:    1 1 1 . .
                                                        1 1 1 1 .
                                                        1 1 1 1 1
    """
    return (key_index <= query_index)[None, None]


def within_window(query_index: Tensor, key_index: Tensor, window: int) -> Tensor:
    """Sliding-window attention: a token sees only the last `window` tokens, itself included."""
    return key_index > query_index - window


def not_padding(attention_mask: Tensor, key_count: int) -> Tensor:
    """Hide the padding (0 in attention_mask, [batch, tokens]), and the empty end of a static cache."""
    return functional.pad(attention_mask.bool(), (0, key_count - attention_mask.shape[1]))[:, None, None, :]


def same_document(position_ids: Tensor) -> Tensor:
    """Training packs several documents into one row. A document begins where the positions restart."""
    documents = (position_ids.diff(prepend=position_ids[:, :1] - 1) != 1).cumsum(dim=1)
    return documents[:, None, :, None] == documents[:, None, None, :]


def check_attention_mask(attention_mask: Tensor, rows: int, lengths: set[int]) -> None:
    """Refuse a mask of the wrong shape. `lengths` holds the sizes that its last dimension may have."""
    shape = attention_mask.shape
    if len(shape) not in (2, 4) or shape[0] not in (1, rows) or shape[-1] not in lengths:
        raise ValueError(
            f"attention_mask has the shape {list(shape)}. It must be [batch, tokens], here [{rows}, {min(lengths)}], "
            "with 0 on padding and the cached tokens counted too; or [batch, 1, queries, keys], True where a query "
            "may see a key. For a mask of your own of shape [queries, keys], pass mask.bool()[None, None]."
        )


def as_booleans(mask: Tensor) -> Tensor:
    """Convert an additive mask, which transformers adds to the scores. It is 0 where a key is visible."""
    if mask.dtype == torch.bool:
        return mask
    if not torch.compiler.is_compiling() and not ((mask == 0) | (mask <= -1000)).all():
        raise ValueError(
            "A 4-D attention_mask must be boolean, or hold only 0 and -inf. For ones and zeros, use .bool()."
        )
    return mask == 0
