import pytest

WRITTEN = "[{{ each.role }}:{{ each.content }}]"
MESSAGES = [
    {"role": role, "content": content}
    for role, content in [("system", "A"), ("user", "B"), ("system", "C"), ("assistant", "D"), ("tool", "E")]
]
RESULT = "[user:<tool_response>\nE\n</tool_response>]"


def prompt(engine, condition, otherwise=""):
    turn = "{% if " + condition + " %}" + WRITTEN + "{% else %}" + otherwise + "{% endif %}"
    template = "{% for each in messages %}" + turn + "{% endfor %}"
    return engine.tokenizer.decode(engine.encode(MESSAGES, {"chat_template": template}))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("true", "[system:A][user:B][system:C][assistant:D][tool:E]"),
        ("loop.first or each.role != 'system'", "[system:A\n\nC][user:B][assistant:D][tool:E]"),
        ("each.role != 'tool'", f"[system:A][user:B][system:C][assistant:D]{RESULT}"),
        ("each.role in ('user', 'assistant')", f"[user:A\n\nC\n\nB][assistant:D]{RESULT}"),
    ],
)
def test_what_a_template_skips_is_moved_to_a_role_that_it_writes(engine, condition, expected):
    assert prompt(engine, condition) == expected


def test_a_template_that_refuses_a_role_gets_its_text_under_another(engine):
    written = prompt(engine, "each.role in ('user', 'assistant')", "{{ raise_exception('Unknown role') }}")
    assert written == f"[user:A\n\nC\n\nB][assistant:D]{RESULT}"


def test_a_message_that_cannot_be_kept_is_named(engine):
    with pytest.raises(ValueError, match="leave out a message whose role is assistant"):
        prompt(engine, "each.role != 'assistant'")
