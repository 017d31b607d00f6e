"""A program written against the first release, which every later one must run. It is never edited to pass."""

import pytest
import torch
from gradio_client import Client
from support import ROOT
from transformers import AutoTokenizer

from gpt_decoder import (
    DateTranslator,
    Engine,
    GPTDecoderConfig,
    GPTDecoderForCausalLM,
    KVCache,
    Sampling,
    check_causality,
)

FOLDER = ROOT / "checkpoints" / "french-tiny"
SEEDED_TEXTS = [
    ({"seed": 0}, "eiglière, lorsque j'en félicitais Paris."),
    (
        {"seed": 7, "temperature": 0.8, "top_k": 50, "top_p": 0.9, "repetition_penalty": 1.2},
        " vrai\xa0? demanda Mathieu. \nElle se tourna",
    ),
    ({"num_beams": 3, "no_repeat_ngram_size": 3}, "essant à sa mère, il s'approcha d'elle. "),
]


@pytest.mark.parametrize(("settings", "text"), SEEDED_TEXTS, ids=str)
def test_a_seed_gives_the_same_float32_text(settings, text):
    engine = Engine(GPTDecoderForCausalLM.from_pretrained(FOLDER), AutoTokenizer.from_pretrained(FOLDER))
    assert engine.generate("Il était une fois", Sampling(max_new_tokens=70, **settings)).text[-40:] == text


@pytest.mark.parametrize("cache", ["float", "int8", "off"])
def test_the_engine(cache):
    engine = Engine.from_pretrained("french-tiny", "auto", cache, cache_budget=2**24)
    sampling = Sampling(0.8, 0, 0.9, 0.0, 1.0, 0, 1, 1.0, False, 0, 6, ["\n"], 0)
    first, _ = engine.generate_many(["Le soir,", "Le lendemain,"], sampling)
    steps = list(engine.stream("Le soir,", sampling))
    assert (first.text, first.token_ids) == ("".join(step.text for step in steps), [step.token_id for step in steps])
    assert first == engine.generate("Le soir,", sampling) and first.finish_reason in ("eos", "stop", "length")
    best = steps[0].candidates[0]
    assert best.logprob >= steps[0].logprob and best.probability > 0 and best.removed_by is None
    assert engine.path == "int8 kernels" or torch.cuda.is_available()
    with pytest.raises(ValueError):
        engine.generate("")


def test_the_model_and_its_cache():
    config = GPTDecoderConfig(vocab_size=100, hidden_size=64, num_attention_heads=4, num_key_value_heads=2)
    model, cache = GPTDecoderForCausalLM(config).eval(), KVCache(config, capacity=8)
    model(torch.tensor([[5, 6, 7]]), cache=cache)
    twins = cache.fork([0, 0])
    twins.reorder([1, 0])
    twins.trim(2)
    assert (twins.length, twins.nbytes, config.format_version) == (2, 2 * 4 * 2 * 2 * 8 * 16 * 4, 1)
    assert check_causality(model)


def test_dates():
    dates = DateTranslator.from_pretrained("dates", "float32")
    assert dates.translate("04/05/21", "MDY", 2039).warnings == ["century_assumed"]
    assert dates.translate_many(["04/05/2021"])[0].readings == ["2021-05-04", "2021-04-05"]
    assert dates.translate_column(["04/05/2021", "25/12/2021"])[0].iso == "2021-05-04"


def test_the_apps_routes_take_their_arguments_in_the_same_places(app):
    client = Client(app.url, verbose=False)
    reply = client.predict("Il était", "", "greedy", 0.7, 0, 0.9, 0, 1, 4, 6, "", "french-tiny", api_name="/chat")
    columns = client.predict("Il était", "french-tiny", 6, 0, 4, 0.7, 40, 0.9, 1, 0, api_name="/compare")
    assert reply == columns["greedy"]["text"] != ""
    assert client.predict("04/05/21", "MDY", 2039, api_name="/translate_date")["iso"] == "2021-04-05"
