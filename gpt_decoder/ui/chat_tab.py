"""The chat tab, and the /chat route."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import gradio as gr

from ..decoding.sampling import Sampling
from ..engine.downloads import copy_on_disk
from . import limits
from .catalog import profile
from .errors import reporting
from .language import Voice, choices
from .markup import hint, tag
from .replies import Reply, split_thinking
from .widgets import PAGE_EVENT, Page, api_route

# The conversation is kept on the server, exactly as written: Chatbot changes white space, and so the tokens.
# An answer also has a "note" to show while it waits, and then the engine's "reply", whose figures replace it.
Turn = dict[str, Any]
Conversation = list[Turn]
CONTROLS = (
    "system_prompt",
    "strategy",
    "temperature",
    "top_k",
    "top_p",
    "min_p",
    "repetition_penalty",
    "num_beams",
    "max_new_tokens",
    "seed",
    "model",
    "thinking",
)


def as_text(content: str) -> str:
    """Chatbot reads HTML even with Markdown off. Its edit box shows our escapes, so only those needed are made."""
    return re.sub(r"<(?=[A-Za-z/!?])|&(?=[A-Za-z#])", lambda found: html.escape(found[0]), content)


def shown(conversation: Conversation, language: str) -> list[dict[str, Any]]:
    """Each exchange is three of Chatbot's messages: the question, the reply and its note."""
    messages: list[dict[str, Any]] = []
    for turn in conversation:
        thinking = turn.get("thinking")
        folded = tag("details", tag("summary", Voice(language)("chat.thinking")), thinking) if thinking else ""
        messages.append({"role": turn["role"], "content": folded + as_text(turn["content"])})
        if "note" in turn:
            title = note(turn["reply"], Voice(language)) if "reply" in turn else turn["note"]
            messages.append({"role": "assistant", "content": "", "metadata": {"title": title}})
    return messages


def note(reply: Reply, say: Voice) -> str:
    parts = [
        say(
            "chat.figures" if reply.tokens > 1 else "chat.first_token",
            tokens=reply.tokens,
            speed=say.number(reply.tokens_per_second),
            cache=say.size(reply.cache_bytes),
        )
    ]
    if reply.finish_reason == "length":
        parts.append(say("chat.cut_short"))
    if reply.dropped_messages:
        parts.append(say("chat.dropped", count=reply.dropped_messages))
    return " · ".join(parts)


def sampling_for(strategy: str, seed: str | None, **sliders: Any) -> Sampling:
    overrides: dict[str, Any] = {"sampling": {"num_beams": 1}, "greedy": {"num_beams": 1, "temperature": 0}, "beam": {}}
    seed = (seed or "").strip()
    number = int(seed) if seed.isdecimal() and len(seed) < 12 else seed or None
    return Sampling(**limits.checked_settings(sliders | {"seed": number}) | overrides[strategy])


def examples_for(model: str, say: Voice) -> list[str]:
    return profile(model).examples.get(say.language) or [say(f"chat.example_{number}") for number in (1, 2, 3)]


class ChatTab:
    def __init__(self, page: Page) -> None:
        self.page, label = page, page.label
        self.conversation, first = gr.State([]), page.models.names[0]
        with gr.Row():
            with gr.Column(scale=3, min_width=300):
                self.chatbot = label(
                    gr.Chatbot,
                    {"label": "chat.conversation", "placeholder": "chat.empty"},
                    show_label=False,
                    height=380,
                    editable="user",
                    render_markdown=False,
                    latex_delimiters=[],
                    buttons=[],
                    feedback_options=None,
                    elem_id="conversation",
                )
                self.message = label(
                    gr.Textbox,
                    {"label": "chat.message", "placeholder": "chat.placeholder"},
                    show_label=False,
                    container=False,
                    max_lines=8,
                    elem_id="message",
                )
                with gr.Row():
                    self.model = page.model_choice(first, container=False, scale=2, min_width=220, elem_id="chat-model")
                    self.send = page.button("chat.send", variant="primary", min_width=100)
                    self.stop = page.button("app.stop", min_width=100)
                self.about = gr.HTML(self.describe(first, Voice()), padding=False, elem_id="about")
                with gr.Row(elem_classes="examples"):
                    self.examples = [gr.Button(example, size="sm") for example in examples_for(first, Voice())]
            with gr.Column(scale=1, min_width=280):
                self.controls = self._build_controls()
        self._connect()

    def _build_controls(self) -> list[Any]:
        page, label, known = self.page, self.page.label, profile(self.page.models.names[0])
        built: dict[str, Any] = {
            "model": self.model,
            "thinking": label(gr.Checkbox, {"label": "chat.think"}, value=False, visible=known.thinks),
            "system_prompt": label(
                gr.Textbox, {"label": "chat.system"}, placeholder=Voice()("chat.system_placeholder"), value="", lines=2
            ),
            "strategy": label(
                gr.Radio,
                {"label": "chat.strategy", "choices": choices("chat", "sampling", "greedy", "beam")},
                value="sampling",
            ),
            "temperature": page.slider("temperature", known.temperature),
            "top_p": page.slider("top_p", known.top_p),
        }
        with label(gr.Accordion, {"label": "app.more_settings"}, open=False):
            for name, value in {
                "top_k": 0,
                "min_p": 0,
                "repetition_penalty": 1,
                "num_beams": 4,
                "max_new_tokens": 256,
            }.items():
                built[name] = page.slider(name, value)
            built["seed"] = label(gr.Textbox, {"label": "setting.seed", "info": "chat.seed_help"}, value="")
        return [built[name] for name in CONTROLS]

    def _connect(self) -> None:
        language, model = self.page.label.switch, self.model
        inputs, outputs = [self.conversation, language, *self.controls], [self.chatbot, self.message]
        runs = [
            gr.on([self.message.submit, self.send.click], self.on_send, [self.message, *inputs], outputs, **PAGE_EVENT),
            self.chatbot.retry(self.on_retry, inputs, outputs, **PAGE_EVENT),
            self.chatbot.edit(self.on_edit, inputs, outputs, **PAGE_EVENT),
            *(example.click(self.on_send, [example, *inputs], outputs, **PAGE_EVENT) for example in self.examples),
        ]
        redraw = {"fn": shown, "inputs": [self.conversation, language], "outputs": self.chatbot, **PAGE_EVENT}
        self.stop.click(None, cancels=runs)
        for run in runs:  # stopped: the page may be behind, or show a question that was taken back
            run.failure(**redraw)
        self.chatbot.undo(self.on_undo, [self.conversation, language], outputs, cancels=runs, **PAGE_EVENT)
        self.chatbot.clear(list.clear, self.conversation, None, cancels=runs, **PAGE_EVENT).then(**redraw)
        language.change(**redraw)
        control = dict(zip(CONTROLS, self.controls, strict=True))
        described = [self.about, control["system_prompt"], *self.examples]
        gr.on([model.change, language.change], self.on_model, [model, language], described, **PAGE_EVENT)
        runs[0].then(self.on_model, [model, language], described, **PAGE_EVENT)  # it may have been loaded since
        model.change(
            self.suited_settings, model, [control[name] for name in ("temperature", "top_p", "thinking")], **PAGE_EVENT
        )
        by_model = {
            name: gr.Number(None, label=control[name].label, elem_id=name, visible=False)
            for name in ("temperature", "top_p")
        }
        arguments = [(control | by_model)[name] for name in CONTROLS if name != "thinking"]
        api_route("chat", self.api, [gr.Textbox(visible=False), gr.State([]), *arguments], [gr.Textbox(visible=False)])

    def describe(self, model: str, say: Voice) -> str:
        """Nothing is fetched for this. A model that only continues text must not be passed off as one that chats."""
        known, engine = profile(model), self.page.models.engines.get(model)
        about = say(known.about or ("model.base" if engine and not engine.tokenizer.chat_template else "model.other"))
        if known.download and not engine:
            sizes = {"download": say.size(known.download), "memory": say.size(known.memory)}
            about += " " + say("model.to_load" if copy_on_disk(model) else "model.to_download", **sizes)
        return hint(about)

    def on_model(self, model: str, language: str) -> list[Any]:
        say = Voice(language)
        system = profile(model).system_prompt.get(language) or say("chat.system_placeholder")
        return [self.describe(model, say), gr.update(placeholder=system), *examples_for(model, say)]

    @staticmethod
    def suited_settings(model: str) -> tuple[Any, ...]:
        known = profile(model)
        return known.temperature, known.top_p, gr.update(value=False, visible=known.thinks)

    def converse(
        self, message: Any, conversation: Conversation, kept: int, say: Voice, controls: Sequence[Any]
    ) -> Iterator[Turn]:
        """Answer `message` after the first `kept` turns, in place. Yields the answer as it grows."""
        settings = dict(zip(CONTROLS, controls, strict=True))
        model, system, thinking = (settings.pop(name) for name in ("model", "system_prompt", "thinking"))
        known = profile(model)
        settings |= {name: getattr(known, name) for name in ("temperature", "top_p") if settings[name] is None}
        replaced, question = conversation[kept:], {"role": "user", "content": message}
        answer: Turn = {"role": "assistant", "content": "", "note": "…"}
        with reporting(say), ExitStack() as queue:
            limits.checked_text(message, limits.MESSAGE_CHARACTERS)
            system = limits.checked_text(system, limits.MESSAGE_CHARACTERS, may_be_empty=True)
            system = system if system.strip() else known.system_prompt.get(say.language, "")
            sampling, thinking = sampling_for(**settings), bool(thinking) and known.thinks
            sampling = replace(sampling, max_new_tokens=sampling.max_new_tokens + thinking * limits.THINKING_TOKENS)
            history = [{"role": turn["role"], "content": turn["content"]} for turn in conversation[:kept]]
            messages = [{"role": "system", "content": system}] * bool(system.strip()) + history + [question]
            conversation[kept:] = question, answer
            try:
                for answer["note"] in self.page.loading(model, say):
                    yield answer
                for answer["note"] in self.page.waiting(queue.enter_context(self.page.gates.chat.ticket()), say):
                    yield answer
                for reply in self.page.models.reply(model, messages, sampling, {"enable_thinking": thinking}):
                    if reply.tokens:
                        thought, content = split_thinking(reply.text) if thinking else ("", reply.text)
                        answer.update(content=content, thinking=thought, reply=reply)
                    answer["note"] = say("app.queue_place", place=reply.place) if reply.place else say("chat.reading")
                    yield answer
            finally:
                asked = next((index for index, turn in enumerate(conversation) if turn is question), None)
                if "reply" not in answer and asked is not None:  # refused, or stopped before a token: nothing is lost
                    conversation[asked : asked + 2] = replaced
                del conversation[: -limits.KEPT_MESSAGES]

    def _page_run(
        self,
        message: Any,
        conversation: Conversation,
        kept: int,
        language: str,
        controls: tuple[Any, ...],
        typed: bool = False,
    ) -> Iterator[Any]:
        """The box of a `typed` message is emptied once, at the first token of its reply."""
        yield gr.skip()  # see errors.politely
        try:
            for answer in self.converse(message, conversation, kept, Voice(language), controls):
                yield shown(conversation, language), "" if typed and "reply" in answer else gr.skip()
                typed = typed and "reply" not in answer
        except gr.Error as error:
            gr.Warning(error.message, title=error.title)
            yield shown(conversation, language), gr.skip()

    def on_send(self, message: str, conversation: Conversation, language: str, *controls: Any) -> Iterator[Any]:
        yield from self._page_run(message, conversation, len(conversation), language, controls, typed=True)

    def on_retry(self, conversation: Conversation, language: str, *controls: Any) -> Iterator[Any]:
        message = conversation[-2]["content"] if conversation else ""
        yield from self._page_run(message, conversation, max(0, len(conversation) - 2), language, controls)

    def on_edit(self, edit: gr.EditData, conversation: Conversation, language: str, *controls: Any) -> Iterator[Any]:
        index = edit.index if isinstance(edit.index, int) else edit.index[0]
        message = str(edit.value).replace("&lt;", "<").replace("&amp;", "&")
        yield from self._page_run(message, conversation, index // 3 * 2, language, controls)

    def on_undo(self, conversation: Conversation, language: str) -> tuple[Any, str]:
        message = conversation[-2]["content"] if conversation else ""
        del conversation[-2:]
        return shown(conversation, language), message

    def api(
        self,
        message: str,
        conversation: Conversation,
        system_prompt: str,
        strategy: str,
        temperature: float | None = None,
        top_k: int = 0,
        top_p: float | None = None,
        min_p: float = 0,
        repetition_penalty: float = 1,
        num_beams: int = 4,
        max_new_tokens: int = 256,
        seed: str = "",
        model: str = "",
    ) -> Iterator[str]:
        """Reply to a message. The calls of one client make one conversation. Unset values suit the model."""
        controls = (
            system_prompt,
            strategy,
            temperature,
            top_k,
            top_p,
            min_p,
            repetition_penalty,
            num_beams,
            max_new_tokens,
            seed,
            model,
            False,
        )
        yield ""  # see errors.politely
        for answer in self.converse(message, conversation, len(conversation), Voice(), controls):
            yield answer["content"]
