"""What the model is given. The source comes before the question, so scoring and answering share one prefill."""

import re
import unicodedata
from collections.abc import Iterable

from ..engine.engine import Engine
from ..text.prompts import Message, TemplateOptions, encode_prompt
from .passages import Passage

CONTEXT_TOKENS = 4_096  # for the source and the reply; on two cores, a longer prefill is too long a wait

INSTRUCTION = {
    "fr": "Tu réponds en français à des questions sur un texte.",
    "en": "You answer questions about a text, in English.",
}
TEXT_LABEL = {"fr": "Texte :", "en": "Text:"}
QUESTION_LABEL = {"fr": "Question :", "en": "Question:"}
ANSWER_LABEL = {"fr": "Réponse :", "en": "Answer:"}
# These three follow the question, when the model reads a passage.
IS_IT_ANSWERED = {
    "fr": "Le texte donne-t-il la réponse à cette question ? Réponds par oui ou par non.",
    "en": "Does the text give the answer to this question? Answer yes or no.",
}
GIVE_THE_WORDS = {
    "fr": "Réponds seulement par les quelques mots du texte qui donnent la réponse, sans faire de phrase.",
    "en": "Reply with only the few words of the text that give the answer, not with a sentence.",
}
IS_IT_RIGHT = {
    "fr": "Réponse proposée : {answer}\nD'après le texte, cette réponse est-elle exacte ? Réponds par oui ou par non.",
    "en": "Proposed answer: {answer}\nAccording to the text, is this answer correct? Answer yes or no.",
}
THE_ANSWER_IS = {"fr": "La réponse est «", "en": 'The answer is "'}
YES_AND_NO = {"fr": ["Oui", "Non"], "en": ["Yes", "No"]}
# Some markers of a chat template, such as <think> and <tool_call>, are ordinary tokens that the engine would keep.
MARKER = re.compile(r"<(?=[|/]?[\w|]+>)")


def as_plain_text(text: str) -> str:
    return MARKER.sub("< ", unicodedata.normalize("NFC", text))


def source_text(pieces: Iterable[tuple[Passage, str]]) -> str:
    """Return the pieces of text under their headings, each heading once."""
    lines, heading = [], ""
    for passage, text in pieces:
        if passage.heading and passage.heading != heading:
            lines.append(passage.heading)
        lines.append(text)
        heading = passage.heading
    return as_plain_text("\n".join(lines))


def lead_in(engine: Engine, source: str, language: str) -> list[Message]:
    """Return the conversation up to the first word of the question."""
    text = f"{TEXT_LABEL[language]} {source}\n\n" * bool(source) + QUESTION_LABEL[language]
    system = [{"role": "system", "content": INSTRUCTION[language]}] if engine.tokenizer.chat_template else []
    return [*system, {"role": "user", "content": text}]


def conversation(engine: Engine, source: str, question: str, language: str) -> list[Message]:
    """A model with no chat template continues the text, so its text ends where the answer starts."""
    *system, user = lead_in(engine, source, language)
    ending = "" if engine.tokenizer.chat_template else f"\n{ANSWER_LABEL[language]}"
    return [*system, {"role": "user", "content": f"{user['content']} {question}{ending}"}]


def prompt_length(engine: Engine, messages: list[Message], options: TemplateOptions = None) -> int:
    prompt = messages if engine.tokenizer.chat_template else messages[0]["content"]
    return len(encode_prompt(engine.tokenizer, prompt, engine.config.vocab_size, options))
