"""A filter that leaves only the tokens with which the text can still match a schema, a pattern or a choice.

llguidance compiles each of those to a grammar, and computes the masks.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from .constraint_limits import ConstraintTooCostly, required_length
from .grammar_trial import OVER_BUDGET, find_fault
from .sampling import Sampling

# With free white space, a small model can write spaces until its length runs out.
JSON_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
MAX_FORCED_CHARACTERS = 2000  # Looking further ahead would hold up every run of the batch.


@lru_cache(maxsize=128)
def _checked_grammar(kind: str, written: str) -> str:
    """The grammar of a constraint, which is given as JSON so that it can be a key of the cache."""
    constraint = json.loads(written)
    length = required_length(kind, constraint)
    if kind == "json_schema":
        try:
            grammar = LLMatcher.grammar_from_json_schema(written, overrides=JSON_LAYOUT)
        except ValueError as error:
            raise ValueError(f"json_schema is invalid or unsupported: {error}") from error
    elif kind == "regex":
        grammar = LLMatcher.grammar_from_regex(constraint)
    else:
        choices = (json.dumps(choice, ensure_ascii=False) for choice in constraint)
        grammar = LLMatcher.grammar_from_lark(f"start: CHOICE\nCHOICE: {' | '.join(choices)}")
    if length > MAX_FORCED_CHARACTERS:
        grammar = _without_forcing(grammar)
    if (fault := find_fault(grammar)) == OVER_BUDGET:
        raise ConstraintTooCostly(f"{kind} is too complex: {OVER_BUDGET.message}.")
    if fault:
        place = f" at {fault.place}" if kind == "json_schema" else ""
        raise ValueError(f"{kind} is invalid or unsupported{place}: {_brief(fault.message)}")
    return grammar


def check_constraint(sampling: Sampling) -> str:
    """Refuse a constraint that is invalid, too costly, or that llguidance cannot enforce. No tokenizer is needed."""
    kind = str(sampling.constraint)
    return _checked_grammar(kind, json.dumps(getattr(sampling, kind)))


def _without_forcing(grammar: str) -> str:
    """llguidance looks ahead for all the text that a grammar forces, and tokenizes it. This turns that off."""
    inner = json.loads(grammar)["grammars"][-1] if grammar.startswith("{") else {"lark_grammar": grammar}
    outer = {"lark_grammar": '%llguidance {"no_forcing": true}\nstart: @inner'}
    return json.dumps({"grammars": [outer, inner | {"name": "inner"}]})


def compile_grammar(sampling: Sampling, tokenizer: LLTokenizer, control_tokens: Sequence[str]) -> LLMatcher:
    """A matcher at the start of the text. Runs share it, so each must work on its own copy."""
    grammar = check_constraint(sampling)
    unescaped = json.dumps(getattr(sampling, str(sampling.constraint)), ensure_ascii=False).replace("\\", "")
    if any(token in unescaped for token in control_tokens):  # Forcing would turn this text into the control token.
        grammar = _without_forcing(grammar)
    matcher = _start_matcher(tokenizer, grammar)
    if matcher.is_error():
        raise ValueError(f"{sampling.constraint} is invalid or unsupported: {_brief(matcher.get_error())}")
    return matcher


@lru_cache(maxsize=4)
def _start_matcher(tokenizer: LLTokenizer, grammar: str) -> LLMatcher:
    matcher = LLMatcher(tokenizer, grammar, log_level=0)
    matcher.compute_bitmask()  # Some faults show only in the first mask.
    return matcher


def _brief(fault: str) -> str:
    return re.split(r"\n(?:<state>|Stack backtrace|\s+\d+ \|)", fault.strip())[0][:600]


class Constraint:
    """Like any filter, it is a function of the text so far. It rewinds its matcher for a beam, or a repeated step."""

    def __init__(self, start: LLMatcher, prompt_length: int) -> None:
        self.start, self.prompt_length = start, prompt_length
        self.state: tuple[LLMatcher, list[int]] | None = None  # a matcher, and the tokens that it has consumed

    def __call__(self, scores: np.ndarray, history: Sequence[int]) -> np.ndarray:
        allowed = self.allowed_after(list(history[self.prompt_length :]), len(scores))
        masked = np.where(allowed, scores, -np.inf)
        # An earlier filter may have removed every token that fits. The constraint matters more.
        return masked if masked.max() > -np.inf else np.where(allowed, 0, masked)

    def allowed_after(self, tokens: list[int], vocabulary: int) -> np.ndarray:
        (matcher, consumed), self.state = self.state or (self.start.deep_copy(), []), None  # An interrupt leaves None.
        if tokens[: len(consumed)] != consumed:
            shared = next((index for index, token in enumerate(tokens) if token != consumed[index]), len(tokens))
            matcher.rollback(len(consumed) - shared)
            consumed = consumed[:shared]
        matcher.consume_tokens(tokens[len(consumed) :])
        bits = np.frombuffer(matcher.compute_bitmask(), np.uint8)
        if matcher.is_error():
            raise ValueError(f"The constraint cannot be followed any further: {_brief(matcher.get_error())}")
        self.state = matcher, tokens
        return np.unpackbits(bits, count=vocabulary, bitorder="little").view(bool)
