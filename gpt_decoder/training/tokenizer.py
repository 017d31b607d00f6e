"""Training a tokenizer: one token a character, or byte-level BPE."""

from collections.abc import Iterable, Iterator
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

END_OF_TEXT, UNKNOWN, TURN_START, TURN_END = "<|endoftext|>", "<|unknown|>", "<|im_start|>", "<|im_end|>"
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
KINDS = ("characters", "bpe")
BPE_SAMPLE_CHARACTERS = 30_000_000  # the BPE trainer keeps every distinct word in memory


def _sample(pieces: Iterable[str]) -> Iterator[str]:
    seen = 0
    for piece in pieces:
        yield piece
        if (seen := seen + len(piece)) > BPE_SAMPLE_CHARACTERS:
            return


def train_tokenizer(pieces: Iterable[str], kind: str, vocab_size: int) -> PreTrainedTokenizerFast:
    if kind == "characters":
        characters: set[str] = set("\n")
        for piece in pieces:
            characters.update(piece)
        vocabulary = {token: index for index, token in enumerate([END_OF_TEXT, UNKNOWN, *sorted(characters)])}
        tokenizer = Tokenizer(models.BPE(vocabulary, merges=[], unk_token=UNKNOWN))
        tokenizer.decoder = decoders.Fuse()
        return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END_OF_TEXT, unk_token=UNKNOWN)
    if vocab_size <= 256:
        raise ValueError(f"vocab_size must be above 256, one token for each byte, not {vocab_size}.")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=[END_OF_TEXT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(_sample(pieces), trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END_OF_TEXT)


def teach_chat_format(tokenizer: Any) -> None:
    """Give a tokenizer that has no chat template the ChatML one, whose end of turn becomes the end token."""
    tokenizer.add_tokens([AddedToken(token, special=True) for token in (TURN_START, TURN_END)], special_tokens=True)
    tokenizer.eos_token = TURN_END
    tokenizer.chat_template = CHAT_TEMPLATE
