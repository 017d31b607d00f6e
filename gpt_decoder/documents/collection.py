"""The public face of documents."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral

from ..chat.language import reply_language
from ..chat.replies import NO_THINKING, Reply, reply_to, split_thinking
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import Message, is_chat
from .answers import Answer, quoted, stream_answer
from .evidence import SHORTLIST, find_evidence
from .files import list_files, read_file
from .grounding import context_of, ground
from .index import Index
from .limits import MAX_CHARACTERS, MAX_DOCUMENTS, MAX_QUESTION_CHARACTERS, DocumentError
from .pages import Page
from .passages import Passage, split_document
from .questions import Question, read_question
from .terms import terms

HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # no tokenizer takes half of a surrogate pair


class Documents:
    """Texts to search, and to answer questions from. They are indexed once, and any number of threads may ask."""

    def __init__(self, texts: Mapping[str, str | Sequence[Page]]) -> None:
        """`texts` gives the text of each document by its name. A line that starts with # is a heading."""
        if not isinstance(texts, Mapping) or not texts:
            raise ValueError('texts must be a dict such as {"name": "text"}. For files, call Documents.from_files.')
        if len(texts) > MAX_DOCUMENTS:
            raise DocumentError("too_many", limit=MAX_DOCUMENTS)
        pages = {name: _pages(name, text) for name, text in texts.items()}
        self.characters = sum(map(_length, pages.values()))
        if self.characters > MAX_CHARACTERS:
            raise DocumentError("too_long", limit=MAX_CHARACTERS)
        self.names = list(pages)
        self.index = Index([passage for name in pages for passage in split_document(name, pages[name])])
        # A question that shows no language, such as "BPE ?", is answered in that of the documents.
        sample = " ".join(passage.text for passage in self.index.passages[:10])
        self.language = reply_language([{"role": "user", "content": sample}])

    @classmethod
    def from_files(cls, paths: Iterable[str | os.PathLike] | str | os.PathLike) -> "Documents":
        """Read .txt, .md, .pdf and .docx files. A folder stands for all of those inside it."""
        files = list_files([paths] if isinstance(paths, str | os.PathLike) else paths)
        if not files:
            raise ValueError("paths is empty: name at least one file or folder.")
        if len(files) > MAX_DOCUMENTS:
            raise DocumentError("too_many", limit=MAX_DOCUMENTS)
        texts, characters = {}, 0
        for name, file in files.items():
            texts[name] = read_file(file)
            characters += _length(texts[name])
            if characters > MAX_CHARACTERS:  # the files that remain need not be read
                raise DocumentError("too_long", limit=MAX_CHARACTERS)
        return cls(texts)

    def __repr__(self) -> str:
        return f"Documents({self.names}, {len(self.index.passages)} passages)"

    def search(self, query: str, k: int = 3) -> list[Passage]:
        """Return at most `k` passages that share words with the query, best first."""
        if not isinstance(k, Integral) or isinstance(k, bool) or k < 1:
            raise ValueError(f"k must be a whole number of 1 or more, not {k!r}.")
        question = _question("query", query, (), self.language)
        question = replace(question, terms=question.terms or terms(query))
        found = find_evidence([self.index], question, max(int(k), SHORTLIST))
        return list(dict.fromkeys(each.excerpt.passage for each in found))[:k]

    def ask(
        self, engine: Engine, question: str, sampling: Sampling | None = None, *, history: Sequence[Message] = ()
    ) -> Answer:
        """Answer from the documents, or say that they do not. `history` is the chat so far, for a follow-up."""
        if not isinstance(engine, Engine):
            raise ValueError(f"engine must be an Engine, not {type(engine).__name__}.")
        if not isinstance(sampling, Sampling | None):
            raise ValueError(f"sampling must be a Sampling, not {type(sampling).__name__}.")

        def write(messages: list[Message], biased: Sampling) -> Iterator[Reply]:
            return reply_to(engine, messages, biased, context_of(engine), NO_THINKING)

        grounding = ground(engine, [self.index], _question("question", question, history, self.language))
        *_, reply = stream_answer(engine, grounding, sampling or Sampling(temperature=0), write)
        text = split_thinking(reply.text)[1].strip()
        excerpt = quoted(grounding, text)
        if grounding.note:
            text += f"\n\n({grounding.note[grounding.question.language]})"
        return Answer(bool(excerpt.text), text, excerpt.text, excerpt.passage)


def _length(pages: Sequence[Page]) -> int:
    return sum(len(page.text) for page in pages)


def _pages(name: str, text: str | Sequence[Page]) -> Sequence[Page]:
    pages = [Page(text)] if isinstance(text, str) else text
    if not isinstance(name, str) or not isinstance(pages, list) or not all(isinstance(page, Page) for page in pages):
        raise ValueError(f"Each name and each text must be a string, and those of {name!r} are not.")
    if not any(page.text.strip() for page in pages):
        raise DocumentError("empty", name=name)
    if any(HALF_CHARACTER.search(page.text) for page in pages):
        raise DocumentError("not_text", name=name)
    return pages


def _question(name: str, text: str, history: Sequence[Message], language: str) -> Question:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"{name} must be a string, and not empty.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise ValueError(f"{name} has {len(text):,} characters, and the limit is {MAX_QUESTION_CHARACTERS:,}.")
    if not isinstance(history, list | tuple) or (history and not is_chat(history)):
        raise ValueError('history must be a list of chat messages, such as {"role": "user", "content": "..."}.')
    return read_question([*history, {"role": "user", "content": text}], language)
