"""A filter that leaves only the tokens with which the text can still match a schema, a pattern or a choice.

llguidance compiles each of those to a grammar, and computes the masks.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from .sampling import Sampling

# With free white space, a small model can write spaces until its length runs out.
JSON_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def _schema_grammar(schema: Any) -> str:
    return LLMatcher.grammar_from_json_schema(json.dumps(schema), overrides=JSON_LAYOUT)


def _place_of_fault(schema: dict[str, Any], message: str) -> str:
    """The JSON pointer of the innermost part that has the same fault when it stands alone."""
    shared = {name: schema[name] for name in ("$defs", "definitions") if name in schema}

    def search(part: Any, place: str) -> str | None:
        children = part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
        for key, child in children:
            if found := search(child, f"{place}/{key}"):
                return found
        is_property = place.split("/")[-2:-1] == ["properties"]
        if is_property and not isinstance(part, dict | bool):
            return place
        alone = isinstance(part, dict) and LLMatcher.validate_grammar(_schema_grammar(shared | part))
        return place if alone and alone.partition("\n")[0] == message.partition("\n")[0] else None

    return search(schema, "#") or "#"


def _without_forcing(grammar: str) -> str:
    """llguidance tokenizes the bytes that a grammar forces, and would turn a control token's text into that token."""
    inner = json.loads(grammar)["grammars"][0] if grammar.startswith("{") else {"lark_grammar": grammar}
    outer = {"lark_grammar": '%llguidance {"no_forcing": true}\nstart: @inner'}
    return json.dumps({"grammars": [outer, inner | {"name": "inner"}]})


def compile_grammar(sampling: Sampling, tokenizer: LLTokenizer, control_tokens: Sequence[str]) -> LLMatcher:
    """Refuses a constraint that is invalid, or that llguidance cannot enforce."""
    schema, place = sampling.json_schema, ""
    if schema is not None:
        grammar = _schema_grammar(schema)
    elif sampling.regex is not None:
        grammar = LLMatcher.grammar_from_regex(sampling.regex)
    else:
        choices = (json.dumps(choice, ensure_ascii=False) for choice in sampling.choices or ())
        grammar = LLMatcher.grammar_from_lark(f"start: {' | '.join(choices)}")
    unescaped = json.dumps([schema, sampling.regex, sampling.choices], ensure_ascii=False).replace("\\", "")
    names_a_control = any(token in unescaped for token in control_tokens)
    matcher = LLMatcher(tokenizer, _without_forcing(grammar) if names_a_control else grammar, log_level=0)
    if not matcher.is_error():
        matcher.compute_bitmask()  # some faults show only now
    if matcher.is_error():
        fault = LLMatcher.validate_grammar(grammar) or matcher.get_error()
        if schema is not None:
            place = f" at {_place_of_fault(schema, fault)}"
        raise ValueError(f"{sampling.constraint} is invalid or unsupported{place}: {_brief(fault)}")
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
        (matcher, consumed), self.state = self.state or (self.start.deep_copy(), []), None  # None if interrupted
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
