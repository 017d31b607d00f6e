import json

import pytest

from gpt_decoder import Engine
from gpt_decoder.study.cache import cache_bytes, cache_cost
from gpt_decoder.study.comparison import ComparisonRun, branching, strategies

AWKWARD = 'He said """\\n\' {x}\n<b>é🦊</b>\nraise SystemExit'


def finished(engine, prompt, **settings):
    comparison = ComparisonRun(engine, prompt, strategies(**{"max_new_tokens": 20, "seed": 3} | settings))
    for _ in comparison.run():
        pass
    return comparison


def test_each_column_equals_its_strategy_alone(engine, model, tokenizer):
    columns = finished(engine, "Once upon").columns()
    assert list(columns) == ["greedy", "beam", "temperature", "top_k", "top_p"]
    for name, sampling in strategies(max_new_tokens=20, seed=3).items():
        assert columns[name]["token_ids"] == Engine(model, tokenizer).generate("Once upon", sampling).token_ids


def test_the_prompt_is_read_once_and_the_rows_advance_together(engine, model):
    shapes = []
    model.register_forward_pre_hook(lambda _, inputs: shapes.append(tuple(inputs[0].shape)))
    finished(engine, "Once upon", max_new_tokens=4)
    assert shapes == [(1, 9), (8, 1), (8, 1), (8, 1)]


def test_the_first_difference_from_greedy_is_marked(engine):
    columns = finished(engine, "Once upon", top_k=1).columns()
    assert columns["greedy"]["leaves_greedy_at"] is columns["top_k"]["leaves_greedy_at"] is None
    at, sampled, greedy = columns["top_p"]["leaves_greedy_at"], columns["top_p"], columns["greedy"]
    assert sampled["token_ids"][:at] == greedy["token_ids"][:at] and sampled["token_ids"][at] != greedy["token_ids"][at]


def test_the_trees_best_path_is_the_beam_column(engine):
    comparison = finished(engine, "Once upon")
    tree = comparison.result().tree
    nodes, best = tree.nodes, tree.best
    done, path = comparison.runs["beam"].completion(), []
    assert nodes[best].score == pytest.approx(sum(done.logprobs), abs=1e-4)
    while best >= 0:
        path, best = [nodes[best].token_id, *path], nodes[best].parent
    assert path == done.token_ids
    assert {node.fate for node in nodes} == {"kept", "pruned", "finished"}


@pytest.mark.parametrize("weights", ["float32", "int8"])
@pytest.mark.parametrize("prompt", [AWKWARD, [{"role": "user", "content": AWKWARD}]], ids=["text", "chat"])
def test_the_exported_script_gives_the_same_texts(chat_folder, capsys, weights, prompt):
    comparison = finished(Engine.from_pretrained(chat_folder, weights), prompt)
    exec(comparison.script(str(chat_folder)), {})
    expected = "".join(f"{name}: {column['text']!r}\n" for name, column in comparison.columns().items())
    assert capsys.readouterr().out == expected
    assert json.loads(json.dumps(comparison.records(), allow_nan=False))["prompt"] == prompt


def test_the_script_is_readable_in_french_and_has_the_constraint(capsys):
    comparison = finished(Engine.from_pretrained("french-tiny"), "Il était là", json_schema={"enum": ["été", None]})
    script = comparison.script("french-tiny")
    assert "'Il était là'" in script and script.count("json_schema=") == 5
    exec(script, {})
    assert capsys.readouterr().out == "".join(
        f"{name}: {each['text']!r}\n" for name, each in comparison.columns().items()
    )


@pytest.mark.parametrize("name", ["greedy", "temperature", "top_k", "top_p"])
def test_a_branch_from_the_chosen_token_gives_the_same_text(engine, name):
    sampling = strategies(max_new_tokens=20, seed=3, repetition_penalty=1.3)[name]
    token_ids = engine.generate("Once upon", sampling).token_ids
    assert engine.generate("Once upon", branching(sampling, 9, token_ids[:7])).token_ids == token_ids


@pytest.mark.parametrize("name", ["top_k", "beam"])
def test_a_branch_takes_any_token_and_ends_at_the_end_token(engine, name):
    sampling, end = strategies(no_repeat_ngram_size=1)[name], min(engine.end_tokens)
    done = engine.generate("Once upon", branching(sampling, 9, [7, 7, end]))
    assert (done.token_ids, done.finish_reason) == ([7, 7, end], "eos")


def test_closing_ends_all_five(engine):
    run = ComparisonRun(engine, "Once upon", strategies(max_new_tokens=200)).run()
    next(run)
    assert engine.scheduler.active == 5
    run.close()
    assert engine.scheduler.active == 0


def test_the_cache_study(either_engine):
    runs = cache_cost(either_engine, "Once upon", 10).runs
    tokens = 9 + 10 - 1
    assert [run.bytes_held for run in runs.values()] == [cache_bytes(2, 2, 16, tokens, 4), 2 * 2 * 2 * 20 * tokens, 0]
    assert [len(run.seconds) for run in runs.values()] == [9, 9, 9]
    assert runs["float"].kl_from_float == 0
    assert runs["off"].kl_from_float < 1e-8 < runs["int8"].kl_from_float < 0.01


def test_llama_2_70b_takes_320_kib_a_token():
    assert cache_bytes(layers=80, key_value_heads=8, head_dim=128, tokens=1, bytes_per_number=2) == 320 * 1024
