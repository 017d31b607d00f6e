"""What /metrics tells Prometheus."""

from collections.abc import Callable
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from ..engine.engine import Engine


class Metrics:
    def __init__(self, engine: Engine, queued: Callable[[], int]) -> None:
        self.registry, allocator = CollectorRegistry(), engine.scheduler.allocator
        ours: Any = {"namespace": "gpt_decoder", "registry": self.registry}
        self.responses = Counter("responses", "Responses, by HTTP status.", ["status"], **ours)
        self.tokens = Counter(
            "tokens", "Tokens of prompts, of those the cached ones, and of completions.", ["kind"], **ours
        )
        self.seconds = Histogram(
            "request_seconds", "From a request to its last token.", buckets=[2.0**n for n in range(-4, 9)], **ours
        )
        Gauge("queued_choices", "Choices that are running or waiting.", **ours).set_function(queued)
        in_use = Gauge("cache_usage_ratio", "The share of the cache's blocks that runs hold.", **ours)
        in_use.set_function(lambda: 1 - allocator.pool.available / max(1, allocator.size))

    def count(self, usage: dict[str, Any], seconds: float) -> None:
        counts = usage | usage["prompt_tokens_details"]
        for kind in ("prompt", "cached", "completion"):
            self.tokens.labels(kind).inc(counts[f"{kind}_tokens"])
        self.seconds.observe(seconds)
