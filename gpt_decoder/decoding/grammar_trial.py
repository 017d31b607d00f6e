"""A trial compilation of a grammar, which finds its fault, if it has one.

llguidance cannot be interrupted, and some grammars cost it minutes or gigabytes. Those are first tried in a child
process, which runs this file as a script and ends itself when it goes over budget. So this file imports none of ours.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import psutil
from llguidance import LLMatcher, LLTokenizer

SMALL_GRAMMAR_CHARACTERS = 2000  # llguidance's own limits are enough up to this size, without the keywords below.
# These combine schemas. llguidance multiplies them out, so each one can double the size of even a short schema.
COMBINING_KEYWORDS = ("$ref", "allOf", "anyOf", "oneOf", "patternProperties")
MAX_SECONDS, MAX_BYTES = 0.5, 60_000_000
STACK_BYTES = 2**22  # This is half of the usual stack, so a grammar that is too deep fails in the child first.
DEFINITIONS = ("$defs", "definitions")


class Fault(NamedTuple):
    message: str
    place: str = "#"  # in a schema, the JSON pointer of the faulty part


OVER_BUDGET = Fault(f"compiling it is past the limit of {MAX_SECONDS} s of CPU and {MAX_BYTES // 10**6} MB")


def find_fault(grammar: str) -> Fault | None:
    if len(grammar) <= SMALL_GRAMMAR_CHARACTERS and not any(keyword in grammar for keyword in COMBINING_KEYWORDS):
        return [None, *_faults(grammar)][-1]
    child = subprocess.run([sys.executable, "-P", __file__], input=grammar.encode(), capture_output=True)
    if not child.stdout:
        raise RuntimeError(f"The process that checks a constraint did not start: {child.stderr[-300:]!r}")
    last_verdict = json.loads(child.stdout.splitlines()[-1])
    return last_verdict and Fault(*last_verdict)


def _faults(grammar: str) -> Iterator[Fault]:
    """Yield nothing for a good grammar. Otherwise yield its fault, again each time that its place is narrowed down."""
    matcher = LLMatcher(LLTokenizer("byte"), grammar, log_level=0)
    matcher.compute_bitmask()  # Some faults show only in the first mask.
    if not matcher.is_error():
        return
    message, place = matcher.get_error(), "#"
    part = json.loads(grammar)["grammars"][-1].get("json_schema") if grammar.startswith("{") else None
    while True:
        yield Fault(message, place)
        children = list(_children(part))
        if not _has_fault(children, message):
            return
        while len(children) > 1:  # a bisection, since there may be thousands
            first, second = children[: len(children) // 2], children[len(children) // 2 :]
            children = first if _has_fault(first, message) else second
        if not _has_fault(children, message):
            return
        place, part = f"{place}/{children[0][0]}", children[0][1]


def _children(schema: Any) -> Iterator[tuple[str, Any]]:
    """The schemas directly inside this one, each with its relative JSON pointer."""
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword in ("properties", "patternProperties", *DEFINITIONS) and isinstance(value, dict):
            yield from ((f"{keyword}/{name}", part) for name, part in value.items())
        elif keyword in ("anyOf", "oneOf", "allOf", "prefixItems") and isinstance(value, list):
            yield from ((f"{keyword}/{index}", part) for index, part in enumerate(value))
        elif keyword in ("items", "additionalProperties"):
            yield keyword, value


def _has_fault(children: list[tuple[str, Any]], message: str) -> bool:
    """Whether these parts have the same fault by themselves. References are left out, so no part is compiled twice."""
    together = {"type": "array", "prefixItems": [part for _, part in children], "minItems": len(children)}
    schema = json.dumps(together).replace('"$ref": "', '"$comment": "')
    fault = LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(schema))
    return fault.partition("\n")[0] == message.partition("\n")[0]


def _try_within_budget(grammar: str) -> None:
    """Print verdicts, one a line. The last one counts, wherever this process ends."""

    def work() -> None:
        fault = None
        for fault in _faults(grammar):
            print(json.dumps(fault), flush=True)
        print(json.dumps(fault), flush=True)

    print(json.dumps(OVER_BUDGET), flush=True)
    process, worker = psutil.Process(), threading.Thread(target=work)
    deadline, most_bytes = time.process_time() + MAX_SECONDS, process.memory_info().rss + MAX_BYTES
    threading.stack_size(STACK_BYTES)
    worker.start()
    while worker.is_alive() and time.process_time() < deadline and process.memory_info().rss < most_bytes:
        worker.join(0.005)
    os._exit(0)  # A normal exit would wait for the worker.


if __name__ == "__main__":
    _try_within_budget(sys.stdin.buffer.read().decode())
