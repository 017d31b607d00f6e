"""A program written against the second release, which every later one must run. It is never edited to pass."""

import asyncio
import json

import openai
import pytest
import torch
from gradio_client import Client
from serving import serving
from support import ROOT
from transformers import AutoModel, AutoTokenizer

from gpt_decoder import (
    DateTranslator,
    Engine,
    GPTDecoderConfig,
    GPTDecoderForCausalLM,
    GPTDecoderModel,
    Sampling,
    check_causality,
    study,
)

FOLDER = ROOT / "checkpoints" / "french-tiny"
GREEDY = Sampling(temperature=0, max_new_tokens=6)
SAMPLES = [
    " elle arrivait chez lui et elle l'appelait.",
    " je ne me suis pas occupée d'arriver au",
    " au soir, dans le mystère, dans le",
]


@pytest.fixture(scope="module")
def tiny():
    return Engine.from_pretrained("french-tiny", "float32", "float", cache_budget=2**24, device="cpu", draft="lookup")


def test_samples_scores_and_their_records(tiny):
    sampling = Sampling(temperature=0.8, top_p=0.9, max_new_tokens=12, seed=0)
    texts = tiny.sample("Le soir,", 3, sampling)
    assert [done.text for done in texts] == SAMPLES
    assert texts[0].token_ids == tiny.generate_many(["Le soir,"], [sampling], progress=False)[0].token_ids
    (scored,) = tiny.score("Le soir,", [texts[0].token_ids])
    assert scored.logprobs == pytest.approx(texts[0].logprobs, abs=1e-4)
    step = texts[0].steps[0]
    assert isinstance(step.candidates, tuple) and len(step.candidates) >= 8 and step.from_draft is False
    assert step.text in [each.text for each in step.candidates] and "class=" in texts[0]._repr_html_()  # noqa: SLF001
    prompt = "Elle ouvrit la porte. " * 3
    first, again = (tiny.generate(prompt, GREEDY).usage for _ in range(2))
    assert (first.prompt_tokens, first.completion_tokens) == (len(tiny.tokenizer.encode(prompt)), 6)
    assert again.cached_tokens >= 16


def test_asyncio(tiny):
    async def both():
        return await tiny.agenerate("Le soir,", GREEDY), [step.text async for step in tiny.astream("Le soir,", GREEDY)]

    done, pieces = asyncio.run(both())
    assert done.text == "".join(pieces) == tiny.generate("Le soir,", GREEDY).text


def test_constraints_and_processors(tiny):
    def never_the_best(input_ids, scores):
        scores[:, scores.argmax()] = -torch.inf
        return scores

    assert tiny.generate("Il dit", Sampling(choices=[" oui", " non"], num_beams=2)).text in (" oui", " non")
    assert 1700 <= int(tiny.generate("C’était en", Sampling(regex=" 1[78][0-9]{2}")).text) < 1900
    assert json.loads(tiny.generate("Voici :", Sampling(json_schema={"type": "boolean"})).text) in (True, False)
    done = tiny.generate("Le soir,", Sampling(max_new_tokens=1, logits_processors=[never_the_best]))
    assert done.steps[0].candidates[0].removed_by == "never_the_best"


def test_a_held_model_can_be_trained_between_calls():
    model, tokenizer = GPTDecoderForCausalLM.from_pretrained(FOLDER), AutoTokenizer.from_pretrained(FOLDER)
    engine, prompt = Engine(model, tokenizer, cache="float", draft="off"), "Elle ouvrit la porte. " * 2
    before = engine.generate(prompt, GREEDY)
    model.model.layers[0].mlp.up_proj.weight.data *= 2
    assert before != engine.generate(prompt, GREEDY) == Engine(model, tokenizer).generate(prompt, GREEDY)
    assert isinstance(AutoModel.from_pretrained(FOLDER), GPTDecoderModel) and engine.path.startswith("PyTorch")


def test_a_model_with_no_mask():
    config = GPTDecoderConfig(vocab_size=20, hidden_size=16, is_causal=False)
    result = check_causality(GPTDecoderForCausalLM(config))
    position, later = result.leak
    assert not result and position < later and config.format_version == 2


def test_experiments(tiny):
    study.set_language("fr")
    try:
        assert (
            study.compare(tiny, "Le soir,", max_new_tokens=6, seed=0).columns["greedy"].text
            == tiny.generate("Le soir,", GREEDY).text
        )
        tree = study.beam_tree(tiny, "Le soir,", num_beams=2, max_new_tokens=3)
        assert tree.text and len(tree.nodes) == len(tree.tokens)
        attention = study.attention(tiny, "Le soir", layer=1, head=1)
        assert attention.causality and attention.weights.shape[-1] == len(attention.tokens)
        runs = study.cache_cost(tiny, "Le soir,", max_new_tokens=4).runs
        assert 0 == runs["off"].bytes_held < runs["int8"].bytes_held < runs["float"].bytes_held
    finally:
        study.set_language(None)


def test_partial_dates():
    dates = DateTranslator.from_pretrained(weights="float32")
    result = dates.translate("vers 1850", partial=True)
    assert (result.iso, result.earliest, result.latest) == ("1850~", "1850-01-01", "1850-12-31")
    texts = ["avant le 6 juin 1811", "XIXe siècle", "1914-18", "1905-07", None]
    assert [each.iso for each in dates.translate_many(texts, partial=True)] == [
        *("../1811-06-06", "18XX", "1914/1918", None, None)
    ]
    assert "needs_partial" in dates.translate("mars 1957").warnings
    assert len(study.cross_attention(dates, "3 mars 2021").read) >= len("3 mars 2021")


def test_the_commands(command, tmp_path):
    assert command("generate", "Le soir,", "--model", "french-tiny", "--max-new-tokens", 4, "--draft", "off").strip()
    assert json.loads(command("dates", "04/05/21", "--order", "DMY", "--json"))["iso"] == "2021-05-04"
    (tmp_path / "in.csv").write_text("date,n\n3 mars 2021,1\n")
    command("dates", tmp_path / "in.csv", "--column", "date", "--header-row", 1, "--encoding", "cp1252")
    header, row = (tmp_path / "in-iso.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.startswith("date,n,date_iso,date_status,date_notes") and row.startswith("3 mars 2021,1,2021-03-03,ok")


def test_the_apps_routes(app):
    client = Client(app.url, verbose=False)
    columns = client.predict("Il dit", model="french-tiny", choices=[" oui", " non"], api_name="/compare")
    assert {column["text"] for column in columns.values()} <= {" oui", " non"}
    assert client.predict("vers 1850", partial=True, api_name="/translate_date")["latest"] == "1850-12-31"


def test_the_server(tiny, engine):
    with serving(tiny) as served:
        ask = served.client.completions.create
        reply = ask(model="m", prompt="Le soir,", max_tokens=6, temperature=0, n=2, logprobs=2, extra_body={"top_k": 3})
        assert [choice.text for choice in reply.choices] == [tiny.generate("Le soir,", GREEDY).text] * 2
        assert len(reply.choices[0].logprobs.token_logprobs) == 6
        with pytest.raises(openai.BadRequestError, match="novelty"):
            ask(model="m", prompt="Le soir,", extra_body={"novelty": 1})
    with serving(engine) as served:
        messages = [{"role": "user", "content": "Hi"}]
        chunks = served.chat(model="m", messages=messages, max_tokens=6, temperature=0, stream=True)
        assert (
            "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == engine.generate(messages, GREEDY).text
        )
