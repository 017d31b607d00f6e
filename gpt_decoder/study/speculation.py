"""Which tokens a draft got right, and how much time that saved."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..chat.live import follow
from ..decoding.records import Step
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import Prompt, TemplateOptions


@dataclass(frozen=True)
class Speculation:
    steps: tuple[Step, ...]
    labels: list[str]  # the text of each token
    accepted_share: float  # of the tokens, those that came from a draft
    gain: float  # the speed over that with no draft


def measure_speculation(
    engine: Engine, prompt: Prompt, max_new_tokens: int, options: TemplateOptions = None
) -> Iterator[Speculation | None]:
    """Write the same greedy text without a draft, and with prompt lookup. Yields None until it has the result."""
    runs = []
    for draft in ("off", "lookup"):
        twin = engine.with_cache("float", draft=draft)
        runs.append(twin.new_run(prompt, Sampling(temperature=0, max_new_tokens=max_new_tokens), options))
        yield from follow(runs[-1:])
    plain, drafted = runs
    yield Speculation(
        drafted.steps,
        drafted.labels([step.token_id for step in drafted.steps]),
        sum(step.from_draft for step in drafted.steps) / len(drafted.steps),
        drafted.tokens_per_second / plain.tokens_per_second if plain.tokens_per_second else 1.0,
    )
