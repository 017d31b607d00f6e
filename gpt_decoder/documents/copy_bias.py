"""A logits processor that keeps a reply close to its source.

Left alone, a small model restates the question and then guesses a name or a date, and a larger one rewords its source.
With a bonus for the tokens of the source, and a larger one for those that continue it, both most often give the
source's sentence word for word.
"""

from collections import defaultdict

import torch

from ..engine.engine import Engine
from .sentences import sentence_spans

IN_SOURCE = 4.0  # added to the logit of each token of the source
CONTINUES = 3.0  # added again for each of the reply's last tokens that also come before it in the source
LOOK_BACK = 4  # With fewer tokens, the reply could jump from one "in 18" to another, and so change a date.
OPENS = 16.0  # added to each token of the reply's opening


class CopyBias:
    def __init__(self, engine: Engine, source: str, prompt_length: int, opening: str = "") -> None:
        """`opening` is the words that the reply should start with."""
        self.prompt_length = prompt_length
        self.opening = engine.tokenizer.encode(opening, add_special_tokens=False)
        following = defaultdict(set, {(): set(engine.end_tokens)})  # ending must stay as easy as copying
        for start, end in sentence_spans(source):  # nothing continues the end of a sentence
            token_ids = engine.tokenizer.encode(f" {source[start:end]}", add_special_tokens=False, verbose=False)
            for index, token in enumerate(token_ids):
                for length in range(min(index, LOOK_BACK) + 1):
                    following[tuple(token_ids[index - length : index])].add(token)
        self.following = {context: sorted(tokens) for context, tokens in following.items()}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        bonus = torch.zeros_like(scores)
        bonus[:, self.following[()]] = IN_SOURCE
        for row, reply in enumerate(input_ids[:, self.prompt_length :].tolist()):
            if len(reply) < len(self.opening) and reply == self.opening[: len(reply)]:
                bonus[row, self.opening[len(reply)]] += OPENS
            for length in range(1, min(len(reply), LOOK_BACK) + 1):
                context = reply[-length:]
                # Each continuation is rewarded once, or the reply could loop on "de la salle de la salle".
                used = {reply[end] for end in range(length, len(reply)) if reply[end - length : end] == context}
                fresh = [token for token in self.following.get(tuple(context), []) if token not in used]
                bonus[row, fresh] += CONTINUES
        return scores + bonus
