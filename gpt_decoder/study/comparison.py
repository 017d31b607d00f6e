"""Five decoding strategies on one prompt, which is read once; their rows then advance as one batch."""

import dataclasses
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from ..chat.live import follow
from ..decoding.sampling import Sampling
from ..display.language import say
from ..display.markup import Markup, hint, tag
from ..display.notebook import Drawn
from ..display.tokens import legend
from ..engine.engine import Engine
from ..loading.backend_choice import WEIGHTS
from ..text.prompts import Prompt, TemplateOptions
from .arguments import check_engine
from .beams import BeamTree
from .columns import Column, changed_settings

ALLOWED_CANDIDATES = 16  # Under a constraint, a student can branch to this many of the tokens that it allows.


def strategies(
    max_new_tokens: int = 64,
    seed: int = 0,
    num_beams: int = 4,
    temperature: float = 0.7,
    top_k: int = 40,
    top_p: float = 0.9,
    repetition_penalty: float = 1.0,
    no_repeat_ngram_size: int = 0,
    choices: Sequence[str] | None = None,
    regex: str | None = None,
    json_schema: Any = None,
) -> dict[str, Sampling]:
    """Each setting belongs to one column, so that a difference between two has one cause.

    A constraint (choices, regex or json_schema) holds for all five.
    """
    if num_beams < 2:
        raise ValueError(f"num_beams must be at least 2 in a comparison, not {num_beams}.")
    settings: dict[str, dict[str, Any]] = {
        "greedy": {"temperature": 0, "repetition_penalty": repetition_penalty},
        "beam": {"num_beams": num_beams, "no_repeat_ngram_size": no_repeat_ngram_size},
        "temperature": {"temperature": temperature, "seed": seed},
        "top_k": {"top_k": top_k, "seed": seed},
        "top_p": {"top_p": top_p, "seed": seed},
    }
    constraint: dict[str, Any] = {"choices": choices, "regex": regex, "json_schema": json_schema}
    return {name: Sampling(max_new_tokens=max_new_tokens, **own, **constraint) for name, own in settings.items()}


def branching(sampling: Sampling, prompt_length: int, token_ids: Sequence[int]) -> Sampling:
    """The same run, made to begin with these tokens.

    They are forced rather than added to the prompt, because a draw depends on its position in the reply:
    after the tokens that the run chose itself, the same text follows.
    """

    def forced(input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        position = input_ids.shape[1] - prompt_length
        if position >= len(token_ids):
            return scores
        only = torch.full_like(scores, -torch.inf)
        only[:, token_ids[position]] = scores[:, token_ids[position]].nan_to_num(neginf=0)  # even a banned one
        return only

    return dataclasses.replace(sampling, logits_processors=[forced])


@dataclass(frozen=True)
class Comparison(Drawn):
    columns: dict[str, Column]  # by strategy
    tree: BeamTree = field(repr=False)

    def draw(self) -> Markup:
        fork = tag("span", say("compare.leaves_greedy"), class_="token fork")
        columns = tag("div", *(column.draw() for column in self.columns.values()), class_="runs")
        return tag("div", legend(fork), columns, hint(say("compare.figures_help")))


class ComparisonRun:
    def __init__(
        self, engine: Engine, prompt: Prompt, samplings: dict[str, Sampling], options: TemplateOptions = None
    ) -> None:
        self.engine, self.prompt, self.options = engine, prompt, options
        runs = engine.new_runs(
            [(prompt, sampling) for sampling in samplings.values()], options, allowed=ALLOWED_CANDIDATES
        )
        self.runs = dict(zip(samplings, runs, strict=True))
        for run in runs:
            run.may_draft = False

    def run(self) -> Iterator[None]:
        """Yields whenever there is more to show. Closing it ends every run."""
        return follow(list(self.runs.values()))

    def result(self) -> Comparison:
        """Return the comparison so far; the runs may be unfinished."""
        greedy_ids = self.runs["greedy"].completion().token_ids
        columns = {name: Column.of(name, run, greedy_ids) for name, run in self.runs.items()}
        # Another visitor's thread may have advanced the runs since, and the thick path must be the column's text.
        tree = dataclasses.replace(BeamTree.of(self.runs["beam"]), settled=len(columns["beam"].steps))
        return Comparison(columns, tree)

    def columns(self) -> dict[str, dict[str, Any]]:
        return {name: column.figures() for name, column in self.result().columns.items()}

    def records(self) -> dict[str, Any]:
        """Everything that the runs recorded, ready for JSON."""
        columns = {
            name: column | {"steps": [dataclasses.asdict(step) for step in self.runs[name].steps]}
            for name, column in self.columns().items()
        }
        return {
            "prompt": self.prompt,
            "columns": columns,
            "beam_tree": [dataclasses.asdict(node) for node in self.result().tree.nodes],
        }

    def script(self, model_name: str) -> str:
        """Python that gives the same texts. Every value goes through repr(), so a prompt stays a string."""
        weights = self.engine.backend.weights if self.engine.backend.weights in WEIGHTS else "auto"
        options = f", chat_template_kwargs={self.options!r}" if self.options else ""
        lines = [
            "from gpt_decoder import Engine, Sampling",
            "",
            f"engine = Engine.from_pretrained({model_name!r}, weights={weights!r})",
            f"prompt = {self.prompt!r}",
            "strategies = {",
        ]
        for name, run in self.runs.items():
            arguments = ", ".join(f"{setting}={value!r}" for setting, value in changed_settings(run.sampling).items())
            lines.append(f"    {name!r}: Sampling({arguments}),")
        lines += [
            "}",
            "for name, sampling in strategies.items():",
            f"    done = engine.generate(prompt, sampling{options})",
            '    print(f"{name}: {done.text!r}")',
        ]
        return "\n".join(lines) + "\n"


def compare(
    engine: Engine, prompt: Prompt, *, chat_template_kwargs: TemplateOptions = None, **settings: Any
) -> Comparison:
    """Greedy, beam search, temperature, top-k and top-p on one prompt. `settings` are those of `strategies`."""
    check_engine(engine)
    known = inspect.signature(strategies).parameters
    if unknown := settings.keys() - known.keys():
        raise ValueError(f"A comparison has no setting {min(unknown)}. It takes {', '.join(known)}.")
    comparison = ComparisonRun(engine, prompt, strategies(**settings), chat_template_kwargs)
    for _ in comparison.run():
        pass
    return comparison.result()
