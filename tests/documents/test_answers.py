import torch

from gpt_decoder import Documents, Sampling
from gpt_decoder.chat.replies import Reply
from gpt_decoder.documents.answers import quoted, stream_answer
from gpt_decoder.documents.copy_bias import CONTINUES, IN_SOURCE, CopyBias
from gpt_decoder.documents.grounding import ground
from gpt_decoder.documents.questions import read_question

WRITTEN = "Il garde tout. C'est utile. Vraiment. Oui."


def test_a_reply_is_two_sentences_unless_more_is_asked_for(engine):
    def write(messages, sampling):
        assert sampling.temperature == 0.5
        yield from (Reply(WRITTEN[:end], end, 0, 0, 0, "", 0) for end in range(1, len(WRITTEN) + 1))

    def reply(question):
        index = Documents({"a": "Le cache garde tout."}).index
        grounding = ground(engine, [index], read_question([{"role": "user", "content": question}]))
        return list(stream_answer(engine, grounding, Sampling(0.5), write))[-1].text

    assert reply("Que garde le cache ?") == "Il garde tout. C'est utile."
    assert reply("Explique le cache en détail.") == WRITTEN


def test_the_bias_favours_the_sources_next_token_only_once(engine, tokenizer):
    def bonus(reply, letter):
        token_ids = torch.tensor([tokenizer.encode(f"?{reply}", add_special_tokens=False)])
        scores = CopyBias(engine, "abc", 1)(token_ids, torch.zeros(1, engine.config.vocab_size))
        return scores[0, tokenizer.encode(letter, add_special_tokens=False)[0]]

    assert [bonus("ab", letter) for letter in "caz"] == [IN_SOURCE + 2 * CONTINUES, IN_SOURCE, 0]
    assert bonus("abcab", "c") == IN_SOURCE


def test_a_model_that_declines_by_itself_gets_no_quote(engine):
    index = Documents({"a": "Le cache garde tout."}).index
    grounding = ground(engine, [index], read_question([{"role": "user", "content": "Que garde le cache ?"}]))
    assert quoted(grounding, "Il ne perd pas de clé.").text == "Le cache garde tout."
    assert quoted(grounding, "Le texte ne le précise pas.").text == ""
