"""Running the date model: greedy decoding of a batch of texts."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from .transcript import MAX_TRANSCRIPT_TOKENS

BATCH_TOKENS = 3072


@torch.inference_mode()
def decode_greedily(model: Any, sources: Sequence[list[int]]) -> tuple[list[list[int]], list[float]]:
    """For each source, the tokens written before [EOS], and the model's probability for all of them."""
    config, longest = model.config, max(map(len, sources))
    input_ids = torch.tensor([source + [config.pad_token_id] * (longest - len(source)) for source in sources])
    mask = input_ids != config.pad_token_id
    encoded = model.encoder(input_ids, mask)
    cache = model.new_cache(MAX_TRANSCRIPT_TOKENS, rows=len(sources))
    token = torch.full((len(sources),), config.decoder_start_token_id)
    ended, confidence = torch.zeros(len(sources), dtype=torch.bool), torch.ones(len(sources))
    written: list[Tensor] = []
    while len(written) < MAX_TRANSCRIPT_TOKENS and not ended.all():
        logits = model(
            attention_mask=mask, encoder_outputs=encoded, decoder_input_ids=token[:, None], cache=cache
        ).logits
        probability, token = logits[:, -1].float().softmax(dim=-1).max(dim=-1)
        confidence *= probability.masked_fill(ended, 1.0)
        ended |= token == config.eos_token_id
        written.append(token.masked_fill(ended, config.eos_token_id))
    rows = torch.stack(written, dim=1).tolist()
    return [[token for token in row if token != config.eos_token_id] for row in rows], (confidence * ended).tolist()


def decode_all(model: Any, sources: Sequence[list[int]]) -> dict[int, tuple[list[int], float]]:
    """The same for any number of sources, by index. The matrices are small, so each thread takes whole batches."""

    def decode(batch: list[int]) -> list[tuple[int, tuple[list[int], float]]]:
        written, confidences = decode_greedily(model, [sources[index] for index in batch])
        return list(zip(batch, zip(written, confidences, strict=True), strict=True))

    batches, threads = list(batches_by_length(sources)), torch.get_num_threads()
    if len(batches) < 2 or threads == 1:
        return dict(chain.from_iterable(map(decode, batches)))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return dict(chain.from_iterable(pool.map(decode, batches)))
    finally:
        torch.set_num_threads(threads)  # the last value set is also the default of threads yet to start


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
