"""Greedy decoding of many short texts with an encoder-decoder, on either backend.

It does not go through the scheduler, whose step records cost more for each token than the date model does.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch

from ..kernels.coverage import model_not_covered
from ..loading.backend_choice import use_kernels
from ..loading.forking import watch_forks
from ..loading.threads import map_on_threads

BATCH_TOKENS = 1024

NextLogits = Callable[[np.ndarray], np.ndarray]  # from each row's latest token to its logits
Start = Callable[[Sequence[list[int]], int], NextLogits]  # reads the sources, and makes room for so many tokens


@torch.inference_mode()
def start_on_pytorch(model: Any, sources: Sequence[list[int]], capacity: int) -> NextLogits:
    padding, longest = model.config.pad_token_id, max(map(len, sources))
    input_ids = torch.tensor([source + [padding] * (longest - len(source)) for source in sources])
    mask = input_ids != padding
    encoded, cache = model.encoder(input_ids, mask), model.new_cache(capacity, rows=len(sources))

    @torch.inference_mode()
    def next_logits(token_ids: np.ndarray) -> np.ndarray:
        latest = torch.from_numpy(token_ids)[:, None]
        output = model(attention_mask=mask, encoder_outputs=encoded, decoder_input_ids=latest, cache=cache)
        return output.logits[:, -1].float().numpy()

    return next_logits


class Seq2SeqDecoder:
    def __init__(self, model: Any, weights: str, max_new_tokens: int) -> None:
        watch_forks(self)
        self.max_new_tokens = max_new_tokens
        self.first_token, self.end_token = model.config.decoder_start_token_id, model.config.eos_token_id
        self.start: Start = partial(start_on_pytorch, model)
        if use_kernels(weights, model_not_covered(model))[0]:
            from ..kernels.seq2seq import Seq2Seq  # Numba is slow to import

            self.start = Seq2Seq(model).start

    def decode(self, sources: Sequence[list[int]]) -> list[tuple[list[int], float]]:
        """For each source, the tokens written before [EOS], and the model's probability for all of them."""
        next_logits, tokens = self.start(sources, self.max_new_tokens), np.full(len(sources), self.first_token)
        ended, confidences = np.zeros(len(sources), bool), np.ones(len(sources))
        written: list[np.ndarray] = []
        while len(written) < self.max_new_tokens and not ended.all():
            logits = next_logits(tokens)
            tokens = logits.argmax(axis=1)
            probabilities = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)  # softmax's largest
            confidences *= np.where(ended, 1, probabilities)
            ended |= tokens == self.end_token
            written.append(np.where(ended, self.end_token, tokens))
        transcripts = [[token for token in row if token != self.end_token] for row in np.stack(written, 1).tolist()]
        return list(zip(transcripts, np.nan_to_num(confidences * ended).tolist(), strict=True))

    def decode_all(self, sources: Sequence[list[int]]) -> dict[int, tuple[list[int], float]]:
        """The same for any number of sources, by index. The matrices are small, so each thread takes whole batches."""

        def decode(batch: list[int]) -> list[tuple[int, tuple[list[int], float]]]:
            return list(zip(batch, self.decode([sources[index] for index in batch]), strict=True))

        batches = list(batches_by_length(sources))
        return dict(chain.from_iterable(map(decode, batches) if len(batches) < 2 else map_on_threads(decode, batches)))


def batches_by_length(sources: Sequence[list[int]]) -> Iterator[list[int]]:
    """Indices of the sources, in batches of bounded size that need little padding."""
    batch: list[int] = []
    for index in sorted(range(len(sources)), key=lambda index: len(sources[index])):
        if batch and (len(batch) + 1) * len(sources[index]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


@torch.inference_mode()
def cross_attention(model: Any, source: list[int], written: list[int]) -> list[list[float]]:
    """How much each written token looked at each source token: the last layer's heads, averaged."""
    decoder_input_ids = torch.tensor([[model.config.decoder_start_token_id, *written[:-1]]])
    output = model(torch.tensor([source]), decoder_input_ids=decoder_input_ids, output_attentions=True)
    return output.cross_attentions[-1][0].float().mean(dim=0).tolist()
