"""How many guessed tokens are worth checking, given how often recent guesses were right."""

from dataclasses import dataclass, field

CHEAP_ROWS = 4  # On the kernels, a step of up to this many rows costs little more than a step of one.
MOST_ROWS = 8
WORTHWHILE = 0.5  # A draft's first token must have this chance of being accepted. The next cheap rows are then free.
SURE = 0.75  # A token beyond CHEAP_ROWS must have this chance of being accepted.

Source = int | str  # A guess comes from a lookup that matched this many tokens, or from "model".
FIRST_RATES: dict[Source, float] = {6: 0.8, 3: 0.4, 2: 0.25, 1: 0.1, "model": 0.7}


@dataclass
class Acceptance:
    """A moving average of each source's acceptance rate in one text. Guesses that were never checked count too."""

    rates: dict[Source, float] = field(default_factory=FIRST_RATES.copy)
    pending: tuple[Source, int, list[int]] = (0, 0, [])  # The latest guess: its source, its position and its tokens.

    def learn(self, tokens: list[int]) -> None:
        """Compare the latest guess with the tokens that really came."""
        (source, position, guessed), self.pending = self.pending, (0, 0, [])
        for guess, token in zip(guessed, tokens[position:], strict=False):
            self.rates[source] += 0.1 * ((guess == token) - self.rates[source])
            if guess != token:
                break

    def draft_length(self, source: Source, other_rows: int) -> int:
        if self.rates[source] < WORTHWHILE:
            return 0
        count = max(0, CHEAP_ROWS - other_rows - 1)
        while other_rows + count + 2 <= MOST_ROWS and self.rates[source] ** (count + 1) >= SURE:
            count += 1
        return count
