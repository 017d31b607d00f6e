"""The share of 30 tasks with tools that end with the right answer, on our server and on llama.cpp's.

    python benchmarks/agents.py granite
    python benchmarks/agents.py smollm3 --styles text

A task ends with a text, with a forced call to final_result as in pydantic-ai, or with JSON as in the Agents SDK.
"""

import argparse
import json
import re
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from measuring import GRANITE, SMOLLM3, machine, print_table
from servers import llama_server, our_server

MODELS = {"granite": (GRANITE, "int8", "q8_0"), "smollm3": (SMOLLM3, "int4", "q4_k_m")}
TASKS = tomllib.loads(Path(__file__).with_name("agent_tasks.toml").read_text(encoding="utf-8"))["tasks"]
MAX_TURNS, CLIENTS = 5, 4
SYSTEM = "Use the tools to find what you do not know. Answer in one short sentence."
WEATHER = {"lyon": (17, "rain"), "oslo": (-4, "snow"), "dakar": (31, "sun"), "nantes": (12, "fog")}
PRODUCTS = {"lamp": (38, 6), "chair": (59, 14), "desk": (245, 3), "kettle": (27, 23)}
CUSTOMERS = {"amina": ("Dakar", "kettle"), "paul": ("Lyon", "lamp"), "ingrid": ("Oslo", "desk")}
CUSTOMERS["hugo"] = "Nantes", "chair"


def record(**types: str) -> dict[str, Any]:
    properties = {name: {"type": kind} for name, kind in types.items()}
    return {"type": "object", "properties": properties, "required": list(types), "additionalProperties": False}


def tool(name: str, description: str, /, **types: str) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": record(**types)}}


TOOLS = [
    tool("get_weather", "The weather in a city.", city="string"),
    tool("get_product", "A product's price and stock.", product="string"),
    tool("get_customer", "A customer's city and order.", name="string"),
    tool("multiply", "The product of two numbers.", a="integer", b="integer"),
]
FINAL = tool("final_result", "The final response which ends this conversation", answer="string")
ANSWER = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": record(answer="string")}}
STYLES = {
    "text": {"tools": TOOLS},
    "final_result": {"tools": [*TOOLS, FINAL], "tool_choice": "required"},
    "json": {"tools": TOOLS, "response_format": ANSWER},
}


def result_of(name: str, written: str) -> str:
    def look_up(table: dict[str, Any], key: str, *columns: str) -> str:
        row = next((row for known, row in table.items() if known in key.lower()), None)
        return json.dumps(dict(zip(columns, row, strict=True)) if row else {"error": "not found"})

    functions: Any = {
        "get_weather": lambda city: look_up(WEATHER, city, "celsius", "sky"),
        "get_product": lambda product: look_up(PRODUCTS, product, "price", "stock"),
        "get_customer": lambda name: look_up(CUSTOMERS, name, "city", "ordered"),
        "multiply": lambda a, b: str(int(a) * int(b)),
    }
    try:
        return functions[name](**json.loads(written))
    except (KeyError, TypeError, ValueError, AttributeError):
        return json.dumps({"error": "bad call"})


def final_answer(url: str, model: str, style: str, question: str, trace: list[str]) -> str:
    """The agent's loop. It returns an empty text if the server refuses, or if the model never answers."""
    messages: list[Any] = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    settings = {"model": model, "temperature": 0, "max_tokens": 160, "parallel_tool_calls": True, **STYLES[style]}
    settings["chat_template_kwargs"] = {"enable_thinking": False}
    for _ in range(MAX_TURNS):
        response = httpx2.post(f"{url}/v1/chat/completions", json=settings | {"messages": messages}, timeout=3600)
        if not response.is_success:
            trace.append(response.text[:200])
            return ""
        messages.append(message := response.json()["choices"][0]["message"])
        if not message.get("tool_calls"):
            return message["content"] or ""
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if name == "final_result":
                return arguments
            trace.append(f"{name}{arguments}")
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result_of(name, arguments)})
    return ""


def is_right(url: str, model: str, style: str, task: list[str]) -> bool:
    (question, *patterns), trace = task, list[str]()
    answer = final_answer(url, model, style, question, trace)
    right = all(re.search(pattern, answer, re.IGNORECASE) for pattern in patterns)
    print(style, "right" if right else "WRONG", question, *trace, repr(answer), sep=" | ", file=sys.stderr, flush=True)
    return right


def score(url: str, model: str, style: str) -> str:
    with ThreadPoolExecutor(CLIENTS) as clients:
        return f"{sum(clients.map(partial(is_right, url, model, style), TASKS))} of {len(TASKS)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=list(STYLES))
    parser.add_argument("--servers", nargs="+", choices=("ours", "llama.cpp"), default=["ours", "llama.cpp"])
    options = parser.parse_args()
    model, weights, kind = MODELS[options.model]
    servers = {
        "ours": partial(our_server, model, "--weights", weights),
        "llama.cpp": partial(llama_server, model, "--jinja", "--parallel", CLIENTS, "--ctx-size", 8192, kind=kind),
    }
    rows = []
    for name in options.servers:
        with servers[name]() as (url, _):
            rows.append([name, *(score(url, model, style) for style in options.styles)])
    print(machine())
    print_table([model, *options.styles], rows)
