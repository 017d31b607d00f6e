"""Beam search: keep the few likeliest sequences at each length, and return the best that ends."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .candidates import USUAL_CANDIDATES, CandidateCount, with_allowed_tokens
from .chain import Stage, apply_chain, build_chain, removed_by
from .filters import best_tokens, log_softmax
from .policy import TokenText
from .records import BeamNode, BeamRecord, Candidate, Step
from .sampling import Sampling


@dataclass(frozen=True)
class Hypothesis:
    steps: tuple[Step, ...]
    score: float  # The sum of its log-probabilities, after the filters.
    row: int  # The index of the beam that it extends.
    node: int  # Its index in the tree. Until it is added to the tree, this is its parent's index.


class BeamSearch:
    """A policy that scores its hypotheses, and stops, exactly as transformers' beam search does."""

    forced_tokens = ()

    def __init__(
        self,
        prompt: Sequence[int],
        sampling: Sampling,
        end_tokens: Collection[int],
        token_text: TokenText,
        has_stop_string: Callable[[list[int]], bool],
        grammar: Any = None,
        candidates: CandidateCount = USUAL_CANDIDATES,
    ) -> None:
        self.prompt, self.sampling, self.end_tokens = list(prompt), sampling, end_tokens
        self.token_text, self.has_stop_string, self.candidates = token_text, has_stop_string, candidates
        self.chain = list(build_chain(sampling, len(prompt), end_tokens, grammar))
        self.beams = [Hypothesis((), 0.0, 0, -1)]
        self.sequences = [self.prompt]
        self.finished: list[Hypothesis] = []  # The best comes first.
        self.tree: list[BeamNode] = []
        self.settled = 0  # The number of steps that every possible winner shares.
        self.done = False

    @property
    def parents(self) -> list[int]:
        return [beam.row for beam in self.beams]

    def record(self) -> BeamRecord:
        leaders = self.finished if self.done else self.beams
        return BeamRecord(self.tree[:], leaders[0].node if leaders else -1, self.done)

    def advance(self, logits: np.ndarray) -> list[Step]:
        """logits: [beams, vocabulary]. Returns the steps that are now part of every possible winner."""
        width = self.sampling.num_beams
        wanted = width * max(2, 1 + len(self.end_tokens))  # Even if many options end here, `width` remain.
        stages = apply_chain(self.chain, np.stack([log_softmax(row) for row in logits]), self.sequences)
        options = [option for row in range(len(self.beams)) for option in self._extend(row, stages, wanted)]
        options.sort(key=lambda option: -option.score)

        self.beams, self.finished, self.tree = [], self.finished[:], self.tree[:]
        for rank, option in enumerate(options[:wanted]):
            if self._ends(option):
                fate = "finished" if rank < width else "pruned"
            else:
                fate = "kept" if len(self.beams) < width else "pruned"
            if fate == "pruned" and rank >= 2 * width:
                continue
            self.tree.append(BeamNode(option.node, len(option.steps), option.steps[-1].token_id, option.score, fate))
            if fate != "pruned":
                placed = Hypothesis(option.steps, option.score, option.row, len(self.tree) - 1)
                (self.beams if fate == "kept" else self.finished).append(placed)
        self.finished = sorted(self.finished, key=self._final_score, reverse=True)[:width]
        self.sequences = [self.prompt + [step.token_id for step in beam.steps] for beam in self.beams]
        self.done = not self._can_improve()
        return self._newly_settled()

    def _extend(self, row: int, stages: list[Stage], count: int) -> list[Hypothesis]:
        beam, logprobs, scores = self.beams[row], stages[0].scores[row], stages[-1].scores[row]

        def candidate(token: int) -> Candidate:
            return Candidate(
                token, float(logprobs[token]), None, removed_by(stages, row, token), self.token_text(token)
            )

        best = best_tokens(logprobs, self.candidates.likeliest).tolist()
        likeliest = {each: candidate(each) for each in with_allowed_tokens(best, stages, row, self.candidates.allowed)}
        options = []
        for token in best_tokens(scores, count).tolist():
            if scores[token] > -np.inf:
                recorded = likeliest if token in likeliest else likeliest | {token: candidate(token)}
                step = Step(token, float(logprobs[token]), tuple(recorded.values()))
                options.append(Hypothesis((*beam.steps, step), beam.score + float(scores[token]), row, beam.node))
        return options

    def _ends(self, option: Hypothesis) -> bool:
        if option.steps[-1].token_id in self.end_tokens or len(option.steps) == self.sampling.max_new_tokens:
            return True
        return bool(self.sampling.stop) and self.has_stop_string([step.token_id for step in option.steps])

    def _final_score(self, hypothesis: Hypothesis) -> float:
        """Divide the score by the length. Every token lowers the sum, so otherwise the shortest text would win."""
        return hypothesis.score / len(hypothesis.steps) ** self.sampling.length_penalty

    def _can_improve(self) -> bool:
        if not self.beams:
            return False
        if len(self.finished) < self.sampling.num_beams:
            return True
        leader_beats_worst_finished = self._final_score(self.beams[0]) > self._final_score(self.finished[-1])
        return leader_beats_worst_finished and not self.sampling.early_stopping

    def _newly_settled(self) -> list[Step]:
        possible_winners = self.finished[:1] + ([] if self.done else self.beams)
        steps, start = possible_winners[0].steps, self.settled
        shortest = min(len(winner.steps) for winner in possible_winners)
        while self.settled < shortest and all(
            each.steps[self.settled] is steps[self.settled] for each in possible_winners
        ):
            self.settled += 1
        return list(steps[start : self.settled])
