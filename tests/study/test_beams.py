"""The tree says what the search did: its thick path, its winner's score, and its whole tokens."""

import re
from html import unescape

import pytest

from gpt_decoder import Sampling
from gpt_decoder.engine.run import running
from gpt_decoder.study.beams import BeamTree
from gpt_decoder.study.comparison import branching


def thick_path(tree):
    return [unescape(name) for name in re.findall(r'<g class="\w+ winner">.*?<text[^>]*>(.*?)</text>', tree.draw())]


def test_an_unfinished_tree_has_no_winner_and_its_thick_path_is_the_text_so_far(engine):
    run, lengths = engine.new_run("Once upon", Sampling(num_beams=3, max_new_tokens=24)), set()
    with running([run]):
        while run.active:
            tree = BeamTree.of(run)
            assert "Unfinished" in tree.draw() and not tree.finalists
            assert len(thick_path(tree)) == len(run.steps)
            lengths.add(len(run.steps))
            steps_run = engine.scheduler.steps_run
            engine.scheduler.run_until(lambda: engine.scheduler.steps_run > steps_run)  # noqa: B023
    assert len(lengths) > 1 and "Unfinished" not in BeamTree.of(run).draw()


def test_the_winner_has_the_best_score_shown_even_with_the_worst_sum(engine):
    end = min(engine.end_tokens)

    def may_end_at_once(input_ids, scores):
        scores[:, end] = scores.max(dim=1).values - 0.5 if input_ids.shape[1] == 10 else -100
        return scores

    sampling = Sampling(
        num_beams=8, max_new_tokens=12, logits_processors=[may_end_at_once, lambda _, s: s.clamp(max=-1)]
    )
    run = engine.new_run("Once upon", sampling)
    with running([run]):
        run.wait()
    tree = BeamTree.of(run)
    shown = [(float(total), float(score)) for total, score in re.findall(r">(\S+) ÷ \d+ = (\S+) ■<", tree.draw())]
    winner = tree.nodes[tree.best]
    assert max(score for _, score in shown) == pytest.approx(winner.score / winner.depth, abs=1e-3)
    assert max(total for total, _ in shown) > winner.score + 1


def test_the_last_piece_of_a_character_shows_the_character(engine):
    forced = engine.tokenizer.encode("l’a")
    run = engine.new_run("Once upon", branching(Sampling(num_beams=2, max_new_tokens=len(forced)), 9, forced))
    with running([run]):
        run.wait()
    tree = BeamTree.of(run)
    assert [name[0] for name in thick_path(tree)] == ["l", "◌", "◌", "’", "a"]
    assert tree.finalists[tree.best] == "l’a"
