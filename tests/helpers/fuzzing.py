"""Seeded random requests to a server in this process, which has a cap on its memory.

    python tests/helpers/fuzzing.py 10000 [SEED]

It fails at the first 500, hang or broken answer, and prints the request. A crash ends it with a signal.
"""

import json
import random
import resource
import sys
from collections import Counter
from http.client import HTTPConnection

from serving import record, serving, tool
from support import byte_tokenizer, tiny_model

from gpt_decoder import Engine

MEMORY_CAP = 3 * 2**30
NUMBERS = [0, 1, 2, 3, -1, 7, 100, 1000, 10**6, 2**32, 2**63, 10**30, 0.5, 1e-9, 1e308, float("inf"), float("nan")]
TEXTS = [
    "",
    "a",
    "é🦊",
    "\0",
    "\ud800",
    "<|im_end|>",
    "<tool_call>",
    "<think>",
    "{{ 1 }}",
    '"\\',
    "%s",
    "#",
    "auto",
    "text",
]
ATOMS = [
    *"ab.^$é ",
    "[a-z]",
    "[^a]",
    "[]]",
    r"\d",
    r"\w",
    r"\p{L}",
    r"\b",
    r"\1",
    "(?i)",
    "(?x)",
    "(?=a)",
    "\\",
    "(",
    "]",
]
REPEATS = ["?", "*", "+", "*?", "{2}", "{0,9}", "{40}", "{1000}", "{5,}", "{0,100000}", "{4000000000}", "{3,1}", "{"]
TYPES = ["object", "array", "string", "integer", "number", "boolean", "null", ["string", "null"], "word"]
REFERENCES = [
    "#",
    "#/$defs/a",
    "#/$defs/b",
    "#/properties/a",
    "#/anyOf/0",
    "#/$defs/%61",
    "#a",
    "#/nowhere",
    "other.json",
]
BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "multipleOf"]
BOUNDS += ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"]
CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}


class Fuzzer(random.Random):
    def junk(self, depth=2):
        kind = self.randrange(6 if depth else 4)
        if kind == 4:
            return [self.junk(depth - 1) for _ in range(self.randrange(3))] * self.choice([1, 1, 1, 300])
        if kind == 5:
            return {
                self.choice([*TEXTS, "type", "role", "name"]): self.junk(depth - 1) for _ in range(self.randrange(3))
            }
        return self.choice([NUMBERS, TEXTS, TEXTS, [None, True, False]][kind])

    def pattern(self, depth=4):
        if not depth or self.random() < 0.2:
            return self.choice(ATOMS)
        parts = [self.pattern(depth - 1) for _ in range(self.randint(1, 3))]
        if self.random() < 0.5:
            return f"({self.choice(['', '|']).join(parts)}){self.choice(REPEATS)}"
        return "".join(parts) * (self.choice([30, 700]) if self.random() < 0.01 else 1)

    def schema(self, depth=3):
        if not depth:
            return self.choice([True, False, {}, {"type": self.choice(TYPES)}, {"$ref": self.choice(REFERENCES)}])

        def inner():
            return self.schema(self.randrange(depth))

        keywords = [
            lambda: {"type": self.choice(TYPES)},
            lambda: {"properties": {"a": inner(), self.choice(TEXTS): inner()}, "required": ["a"]},
            lambda: {self.choice(["items", "additionalProperties", "not", "propertyNames"]): inner()},
            lambda: {self.choice(["anyOf", "oneOf", "allOf", "prefixItems"]): [inner(), inner()]},
            lambda: {"$defs": {"a": inner(), "b": inner()}},
            lambda: {"$ref": self.choice(REFERENCES)},
            lambda: {self.choice(BOUNDS): self.choice(NUMBERS)},
            lambda: self.choice([{"pattern": self.pattern(3)}, {"patternProperties": {self.pattern(2): inner()}}]),
            lambda: self.choice([{"const": self.junk()}, {"enum": [self.junk(), self.junk()]}, {"uniqueItems": True}]),
            lambda: {"format": self.choice(["date", "email", "uri", "uuid", "colour"])},
        ]
        return {name: value for make in self.sample(keywords, self.randint(1, 4)) for name, value in make().items()}

    def large_schema(self):
        """Many definitions, each of which uses the next."""
        count, keyword = self.choice([20, 90, 150, 1000]), self.choice(["anyOf", "allOf", "prefixItems", "items"])
        links = {f"{index}": {"$ref": f"#/$defs/{index + 1}"} for index in range(count)}
        parts = {name: {keyword: link if keyword == "items" else [link, link]} for name, link in links.items()}
        return {"$ref": "#/$defs/0", "$defs": parts | {f"{count}": self.schema(1)}}

    def request(self):
        schema = self.large_schema() if self.random() < 0.02 else self.schema() if self.random() < 0.7 else record()
        strict, hello = self.random() < 0.5, {"role": "user", "content": self.choice(["Hi", *TEXTS])}
        shared = [
            {"response_format": {"type": "json_schema", "json_schema": {"schema": schema, "strict": strict}}},
            {"response_format": {"type": "json_object", "schema": schema}},
            {"regex": self.pattern()},
            {"regex": self.pattern()},
            {"choices": self.sample(TEXTS, 2)},
            {"n": 2, "seed": 1, "stop": ["a"], "top_k": 3, "top_p": 0.5, "min_p": 0.1, "min_tokens": 2},
            {"num_beams": 2, "length_penalty": 2, "repetition_penalty": 1.2, "stream_options": {"include_usage": True}},
            {"logit_bias": {"5": 3}, "presence_penalty": 1, "temperature": 0},
        ]
        function = tool("f", schema, strict=strict)
        if (route := self.choice(["completions", "chat/completions", "responses"])) == "completions":
            body = {"prompt": self.choice(["Hi", [5, 6], ["a", "b"]]), "max_tokens": 4}
            extras = [*shared, {"echo": True, "logprobs": 2}]
        elif route == "chat/completions":
            body = {"messages": [hello], "max_tokens": 4}
            history = [hello, {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": "2"}]
            extras = [
                *shared,
                {"messages": [{"role": "developer", "content": [{"type": "text", "text": "A"}]}, *history]},
                {"tools": [function], "tool_choice": "required", "parallel_tool_calls": True, "max_tokens": 36},
                {"tools": [function], "reasoning_effort": "low", "logprobs": True, "top_logprobs": 2},
                {"chat_template_kwargs": {self.choice(["tools", "documents", "messages", "return_dict"]): self.junk()}},
                {"continue_final_message": True},
            ]
        else:
            body = {"input": [hello], "max_output_tokens": 4}
            flat, output = function | function["function"], {"type": "function_call_output", "output": "2"}
            allowed = {"type": "allowed_tools", "mode": "required", "tools": [flat]}
            extras = [
                {"text": {"format": {"type": "json_schema", "name": "a", "schema": schema, "strict": strict}}},
                {"tools": [flat], "tool_choice": self.choice(["auto", flat, allowed]), "max_output_tokens": 36},
                {"input": [hello, CALL["function"] | {"type": "function_call"}, output], "instructions": "A"},
                {"reasoning": {"effort": "low"}, "top_logprobs": 2, "include": ["reasoning.encrypted_content"]},
            ]
        body |= {"model": "m", "stream": self.random() < 0.3}
        for extra in self.sample(extras, self.randint(1, 2)):
            body |= extra
        content = json.dumps(self.damaged(body) if self.random() < 0.4 else body).encode()
        return f"/v1/{route}", content[: self.randrange(len(content))] if self.random() < 0.01 else content

    def damaged(self, value):
        """A copy in which one part is junk, or is missing."""
        if not value or not isinstance(value, dict | list) or self.random() < 0.1:
            return self.junk()
        copy, key = value.copy(), self.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = self.damaged(copy[key])
        if self.random() < 0.05:
            del copy[key]
        return copy


def outcome(connection, path, content):
    connection.request("POST", path, content)
    response = connection.getresponse()
    text = response.read().decode()
    statuses = (413,) if len(content) > 4_000_000 else (200, 400, 404)
    assert response.status in statuses and "server_error" not in text and "panic" not in text, text[-500:]
    if "event-stream" in response.headers["content-type"]:
        last_event = text.rstrip("\n").rpartition("data: ")[2]
        assert last_event == "[DONE]" or json.loads(last_event)["response"]["status"] != "in_progress"
    else:
        assert ("error" in json.loads(text) and json.loads(text)["error"] is not None) == (response.status != 200)
    return response.status


def fuzz(cases, seed=0):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    tokenizer, statuses = byte_tokenizer(chat=True), Counter()
    tokenizer.chat_template += "{# <think> <tool_call> #}{% for tool in tools or () %}{{ tool.type }}{% endfor %}"
    with serving(Engine(tiny_model(), tokenizer, weights="int8")) as served:
        connection = HTTPConnection(served.url.removeprefix("http://"), timeout=120)
        for case in range(cases):
            path, content = Fuzzer(f"{seed} {case}").request()
            try:
                statuses[outcome(connection, path, content)] += 1
            except Exception as error:
                error.add_note(f"Case {case}: {path} {content[:3000]}")
                raise
    return statuses


if __name__ == "__main__":
    print(json.dumps(fuzz(*map(int, sys.argv[1:]))))
