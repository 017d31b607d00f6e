import pytest

from gpt_decoder.chat.replies import fit_conversation


def test_a_long_chat_keeps_its_system_prompt_and_newest_turns(engine):
    system = {"role": "system", "content": "Be brief."}
    turns = [{"role": ("user", "assistant")[index % 2], "content": f"Message {index}"} for index in range(21)]
    assert fit_conversation(engine, [system, *turns], limit=100) == ([system, *turns[18:]], 18)
    with pytest.raises(ValueError, match="too long"):
        fit_conversation(engine, [system, *turns], limit=30)
