"""Answering a conversation. The page sends its own with each request; the server holds only those of the API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gradio as gr

from ...chat.catalog import profile
from ...chat.language import system_prompt, with_system_prompt
from ...chat.replies import Reply, split_thinking
from ...decoding.sampling import Sampling
from ...display.language import LANGUAGES, Words, joined, number, say, size
from ...display.markup import hint
from ...documents.answers import stream_answer
from ...documents.collection import Documents
from ...documents.grounding import Grounding, context_of
from ...loading.downloads import copy_on_disk
from ...text.prompts import Message
from .. import limits
from ..errors import Refusal, reporting
from ..markdown.rendering import render
from ..page import Page, waiting
from ..routes import Request, Update, api_route, model_argument, page_job, setting_argument
from .attachments import Attachments
from .layout import DEFAULTS, READS
from .sources import choose_grounding, source_of

Messages = list[dict[str, str]]


def checked_messages(messages: Any) -> Messages:
    """Questions and replies in turn, from a question on. They come from a browser's storage, like any input."""
    if not isinstance(messages, list) or not 0 < len(messages) <= limits.SENT_MESSAGES:
        raise Refusal("error.bad_conversation")
    checked = []
    for index, message in enumerate(messages):
        is_reply = index % 2 == 1
        role, limit = ("assistant", limits.REPLY_CHARACTERS) if is_reply else ("user", limits.MESSAGE_CHARACTERS)
        if not isinstance(message, dict) or message.get("role") != role:
            raise Refusal("error.bad_conversation")
        checked.append({"role": role, "content": limits.checked_text(message.get("content"), limit, is_reply)})
    return checked


def sampling_for(request: Request) -> Sampling:
    strategy = limits.checked_choice(say("chat.strategy"), request["strategy"], READS)
    seed = limits.checked_text(request["seed"], limits.REQUEST_BYTES, may_be_empty=True).strip()
    given = request | {"seed": int(seed) if seed.isdecimal() and len(seed) < 12 else seed or None}
    read = {*READS[strategy], "repetition_penalty", "max_new_tokens"}
    settings = limits.checked_settings({name: given[name] for name in limits.SETTINGS if name in given})
    greedy: dict[str, Any] = {"temperature": 0} if strategy == "greedy" else {}
    return Sampling(**{name: value for name, value in settings.items() if name in read} | greedy)


@dataclass(frozen=True)
class Written:
    """A reply so far, with what the model was given."""

    reply: Reply
    system: str
    grounding: Grounding | None


def figures(reply: Reply) -> Words:
    key = "chat.figures" if reply.tokens > 1 else "chat.first_token"
    said = say(key, tokens=reply.tokens, speed=number(reply.tokens_per_second), cache=size(reply.cache_bytes))
    return joined(" · ", said, *remarks(reply))


def remarks(reply: Reply) -> list[Words]:
    """What the visitor should know about how the reply was made."""
    cut = [say("base_model.chat", count=reply.last_characters)] if reply.last_characters else []
    return cut + ([say(f"gpu.{reply.gpu_refused}")] if reply.gpu_refused else [])


class Chat:
    def __init__(self, page: Page) -> None:
        self.page, self.attachments = page, Attachments(page)

    def add_routes(self) -> None:
        for job in (self.on_reply, self.on_render, self.on_model):
            page_job(job)
        self.attachments.add_routes()
        names = self.page.models.names
        settings: dict[str, Any] = {name: setting_argument(name, value) for name, value in DEFAULTS.items()} | {
            name: gr.Number(None, label=say(f"setting.{name}")["en"], elem_id=name, visible=False)
            for name in ("temperature", "top_p")  # left out, they suit the model
        }
        arguments = [
            gr.Textbox(visible=False),
            gr.State([]),
            gr.Textbox("", label=say("chat.system")["en"], visible=False),
            gr.Radio(list(READS), value="sampling", label=say("chat.strategy")["en"], visible=False),
            *(settings[name] for name in limits.SETTINGS if name in settings),
            gr.Textbox("", label=say("setting.seed")["en"], visible=False),
            model_argument(names, names[0]),
        ]
        api_route("chat", self.api, arguments, [gr.Textbox(visible=False)])

    def answer(self, request: Request, attached: Sequence[Documents] = ()) -> Iterator[Words | Written]:
        """Yields what it is waiting for, and then the reply as it grows."""
        models = self.page.models
        model = limits.checked_choice(say("app.model"), request["model"], models.names)
        language = limits.checked_choice(say("app.language"), request["language"], LANGUAGES)
        messages = checked_messages(request["messages"])
        system = limits.checked_text(request["system_prompt"], limits.MESSAGE_CHARACTERS, may_be_empty=True)
        sampling, thinking = sampling_for(request), bool(request["thinking"]) and profile(model).thinks
        sampling = replace(sampling, max_new_tokens=sampling.max_new_tokens + thinking * limits.THINKING_TOKENS)
        options = {"enable_thinking": thinking}

        def from_source(grounded: list[Message], biased: Sampling) -> Iterator[Reply]:
            return models.reply(model, grounded, biased, options, context_of(models.engines[model]))

        yield from self.page.loading(model)
        with self.page.gates.chat.ticket() as places:
            yield from waiting(places)
            if attached:
                yield say("source.searching")
            if grounding := choose_grounding(self.page, request, messages, attached):
                begun = messages[-1]["content"] if messages[-1]["role"] == "assistant" else ""
                replies = stream_answer(
                    models.engines[model], grounding, sampling, from_source, system, begun, thinking
                )
            else:
                system = system_prompt(model, messages, system, language)
                replies = models.reply(model, with_system_prompt(model, messages, system), sampling, options)
            for reply in replies:
                if reply.tokens or reply.finish_reason:
                    yield Written(reply, system, grounding)
                else:
                    yield say("app.queue_place", place=reply.place) if reply.place else say("chat.reading")

    def on_reply(self, request: Request) -> Iterator[Update]:
        """An update holds the newest reply alone, so its cost does not grow with the conversation."""
        attached = self.attachments.of_request(request)
        if missing := [key for key, documents in attached.items() if not documents]:
            yield {"missing": missing}
            return
        for written in self.answer(request, list(filter(None, attached.values()))):
            if isinstance(written, Words):
                yield written
                continue
            reply, grounding = written.reply, written.grounding
            thought, text = split_thinking(reply.text) if request["thinking"] else ("", reply.text)
            chats = bool(self.page.models.engines[request["model"]].tokenizer.chat_template)
            plain = not chats or bool(grounding)  # the model copies from a document, whose Markdown must do nothing
            yield {
                "reply": {
                    "text": text,
                    "thought": thought,
                    "written": reply.text if text != reply.text else "",  # with its thinking, to continue from
                    "plain": plain,
                    "system": written.system if chats else "",  # what the model was really given
                    "ending": reply.finish_reason,
                    "figures": reply.tokens > 0 and figures(reply),
                    "dropped": reply.dropped_messages,
                    "source": grounding and source_of(grounding, text, bool(reply.finish_reason)),
                },
                "html": "" if plain else render(text),
            }

    def on_render(self, request: Request) -> Iterator[Update]:
        """The replies of a conversation that is opened again. A browser stores text, and never HTML."""
        texts = request["texts"]
        if not isinstance(texts, list) or len(texts) > limits.SENT_MESSAGES:
            raise Refusal("error.bad_conversation")
        with self.page.gates.markdown.ticket() as places:
            yield from waiting(places)
            yield {"htmls": [render(limits.checked_text(text, limits.REPLY_CHARACTERS, True)) for text in texts]}

    def on_model(self, request: Request) -> Iterator[Update]:
        """Nothing is fetched for this. A model that only continues text must not be passed off as one that chats."""
        model = limits.checked_choice(say("app.model"), request["model"], self.page.models.names)
        known, engine = profile(model), self.page.models.engines.get(model)
        key = known.about or ("model.base" if engine and not engine.tokenizer.chat_template else "model.other")
        about = say(key)
        if known.download and not engine:
            sizes = {"download": size(known.download), "memory": size(known.memory)}
            about = joined(" ", about, say("model.to_load" if copy_on_disk(model) else "model.to_download", **sizes))
        yield {"html": hint(about), "chats": key != "model.base"}

    def api(
        self,
        message: str,
        conversation: Messages,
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
        yield ""  # see routes.page_job
        question, answer = {"role": "user", "content": message}, {"role": "assistant", "content": ""}
        request = Request(
            messages=[*conversation[2 - limits.SENT_MESSAGES :], question],
            system_prompt=system_prompt,
            strategy=strategy,
            temperature=profile(model).temperature if temperature is None else temperature,
            top_k=top_k,
            top_p=profile(model).top_p if top_p is None else top_p,
            min_p=min_p,
            repetition_penalty=repetition_penalty,
            num_beams=num_beams,
            max_new_tokens=max_new_tokens,
            seed=seed,
            model=model,
            language="en",
        )
        begun = False
        warned: set[str] = set()
        with reporting():
            for written in self.answer(request):
                if isinstance(written, Written):
                    reply = written.reply
                    if not begun:  # only now, so that a message refused or stopped as it waits leaves no trace
                        conversation += question, answer
                        del conversation[: -limits.SENT_MESSAGES]
                    for remark in {each["en"] for each in remarks(reply)} - warned:
                        gr.Warning(remark)
                        warned.add(remark)
                    begun, answer["content"] = True, reply.text
                yield answer["content"]
