"""What the chat tab holds. static/chat.js brings it to life."""

from collections.abc import Sequence
from typing import Any

from ...chat.catalog import profile
from ...display.language import Words, in_each, say
from ...display.markup import Markup, compact_json, hint, tag
from ...documents.files import READERS
from ..controls import button, field, fold, group, model_choice, named, panel, radios, slider

# What each strategy reads, beside the repetition penalty and the length. The page disables the other settings.
READS = {"sampling": ("temperature", "top_k", "top_p", "min_p", "seed"), "greedy": (), "beam": ("num_beams",)}
DEFAULTS = {"top_k": 0, "min_p": 0, "repetition_penalty": 1, "num_beams": 4, "max_new_tokens": 256}
PAPERCLIP = "M17 8v8a5 5 0 0 1-10 0V6.5a3.3 3.3 0 0 1 6.6 0V16a1.6 1.6 0 0 1-3.2 0V8"
NAMES_SHOWN = 5  # of the course's documents


def _for_the_page(model: str) -> dict[str, Any]:
    """What changes with the model, so that choosing one asks nothing of the server."""
    known = profile(model)

    def example(index: int) -> Words:
        ours = say(f"chat.example_{index + 1}")
        return in_each(lambda language: dict(enumerate(known.examples.get(language, []))).get(index, ours[language]))

    return {
        "settings": {"temperature": known.temperature, "top_p": known.top_p, "thinking": False},
        "thinks": known.thinks,
        "system": bool(known.system_prompt),
        "examples": [example(index) for index in range(3)],
    }


def _history() -> Markup:
    return tag(
        "nav",
        button("chat.new", "new"),
        tag("h2", say("chat.past")),
        tag("ul", id="past"),
        tag(
            "div",
            tag("div", role="status"),
            button("chat.restore", "restore", class_="quiet strong", data_repeats=""),
            button("chat.forget_deleted", "forget-deleted", class_="quiet"),
            id="deleted",
            hidden="",
        ),
        hint(say("chat.kept")),
        group(
            "stack",
            button("chat.save_markdown", "save-markdown", class_="quiet"),
            button("chat.save_jsonl", "save-jsonl", class_="quiet"),
            button("chat.delete_all", "delete-all", class_="quiet"),
        ),
        id="history",
        aria_label=say("chat.past"),
    )


def _attach_button() -> Markup:
    icon, label = (
        tag("svg", tag("path", d=PAPERCLIP), viewBox="0 0 24 24", aria_hidden="true"),
        say("attachment.attach"),
    )
    return tag("button", icon, type="button", data_action="attach", aria_label=label, title=label)


def _sources(course: Sequence[str]) -> Markup:
    def switch(name: str) -> Markup:
        return tag(
            "label", tag("input", type="checkbox", name=name, checked=""), say(f"source.{name}"), class_="switch"
        )

    return tag(
        "div", switch("course") if course else "", switch("primer"), hint(say("source.primer_help")), id="sources"
    )


def _conversation(models: Sequence[str], course: Sequence[str]) -> Markup:
    names = ", ".join(course[:NAMES_SHOWN]) + "…" * (len(course) > NAMES_SHOWN)
    invitation = hint(say("source.welcome", names=names) if course else say("chat.empty"))
    welcome = tag("div", tag("h2", say("chat.welcome")), invitation, group("examples"), id="welcome")
    long_text = tag("span", say("attachment.long_text")), button("attachment.attach_text", "attach-text")
    think = tag("label", tag("input", type="checkbox", name="thinking"), say("chat.think"), id="think", hidden="")
    composer = group(
        "composer",
        tag("ul", id="attachments", aria_label=say("attachment.list")),
        tag("input", type="file", id="attachment-picker", accept=",".join(READERS), multiple="", hidden=""),
        tag("textarea", name="message", rows=1, aria_label=say("chat.message"), placeholder=say("chat.placeholder")),
        group(
            "row",
            tag("button", "+", type="button", data_action="new", aria_label=say("chat.new"), class_="phone-only"),
            _attach_button(),
            model_choice(models, models[0], aria_label=say("app.model")),
            think,
            button("chat.send", "send", class_="primary"),
            button("app.stop", "stop", hidden=""),
        ),
    )
    exchanges = tag("div", id="exchanges")
    return tag(
        "div",
        tag(
            "div", welcome, exchanges, id="conversation", tabindex=0, role="region", aria_label=say("chat.conversation")
        ),
        group("status", role="status", id="chat-status"),
        group("status", role="status", id="attachment-status"),
        group("status", *long_text, id="long-text", hidden=""),
        tag("p", id="announcer", role="status", class_="unseen"),
        composer,
        panel("about"),
        id="talk",
    )


def _settings(model: str, course: Sequence[str]) -> Markup:
    known = profile(model)
    seed = tag("input", type="text", name="seed", inputmode="numeric")
    return tag(
        "div",
        tag("h2", say("chat.settings")),
        _sources(course),
        field(say("chat.system"), tag("textarea", name="system_prompt", rows=3)),
        group("examples", data_aside="system_prompt"),
        radios("strategy", say("chat.strategy"), named("chat", *READS), "sampling"),
        slider("temperature", known.temperature),
        slider("top_p", known.top_p),
        fold(
            "app.more_settings",
            *(slider(name, value) for name, value in DEFAULTS.items()),
            field(say("setting.seed"), seed, say("chat.seed_help")),
        ),
        id="settings",
    )


def chat_layout(models: Sequence[str], course: Sequence[str] = ()) -> Markup:
    """`course` has the names of the documents that the owner gave to every visitor."""
    profiles = compact_json({model: _for_the_page(model) for model in models})
    return group(
        "chat-grid",
        _conversation(models, course),
        _settings(models[0], course),
        _history(),
        data_profiles=profiles,
        data_reads=compact_json(READS),
    )
