"""Answers from documents: how often they are right, the primer, the reply's language, and what they cost."""

import argparse
import json
import random
import re
import shelve
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import docx
import pypdfium2
from measuring import GRANITE, machine, print_table

from gpt_decoder import Documents, Engine, Sampling
from gpt_decoder.chat.language import with_system_prompt
from gpt_decoder.chat.replies import NO_THINKING, reply_to
from gpt_decoder.documents import collection
from gpt_decoder.documents.answers import stream_answer
from gpt_decoder.documents.grounding import context_of, ground
from gpt_decoder.documents.primer import consult_primer
from gpt_decoder.documents.questions import read_question
from gpt_decoder.documents.terms import plain_words

DATA = Path(__file__).with_name("documents_data")
QUESTIONS = tomllib.loads((DATA / "questions.toml").read_text(encoding="utf-8"))
IGNORED = {"le", "la", "les", "l", "un", "une", "des", "de", "a", "en"}
GREEDY = Sampling(temperature=0)
COLUMNS = ["Reply holds the answer", "Quote holds it", "Unanswerable declined", "Answerable declined"]
# A judge of the reply's language that shares nothing with the product's.
FRENCH = re.compile(r"(?i)\b(le|la|les|un|une|des|du|de|est|et|je|vous|pour|dans|voici|bonjour)\b|[éèêàç]")
ENGLISH = re.compile(r"(?i)\b(the|is|are|of|and|to|you|i|was|in|for|with|here|an|your|hello)\b")


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / max(total, 1):.0%})"


def holds_words(text: str, answer: str) -> bool:
    return set(plain_words(answer)) - IGNORED <= set(plain_words(text))


def matches(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(plain_words(text))))


@contextmanager
def remembering(engine: Engine, file: Path | None) -> Iterator[None]:
    """Keep what the model computes on disk, so that a run can be resumed, or repeated with other thresholds."""
    if not file:
        yield
        return

    def remembered(method):
        def call(*arguments, **options):
            key = repr((engine.files.name, engine.path, arguments))
            if key not in memory:
                memory[key] = method(*arguments, **options)
            return memory[key]

        return call

    def replied(engine, messages, *arguments):
        key = repr((engine.files.name, engine.path, messages))
        if key in memory:
            yield memory[key]
            return
        try:
            for reply in reply_to(engine, messages, *arguments):  # noqa: UP028
                yield reply
        except GeneratorExit:  # the reply was long enough
            pass
        memory[key] = reply
        memory.sync()

    with (
        shelve.open(file) as memory,
        patch.object(engine, "score", remembered(engine.score)),
        patch.object(engine, "generate", remembered(engine.generate)),
        patch.object(collection, "reply_to", replied),
    ):
        yield


def scores(engine: Engine, documents: Documents, questions: list[tuple[str, str]], is_right) -> list[str]:
    """A declined question that had an answer is a miss, in both of the first columns."""
    replies = quotes = declined = missed = 0
    for question, expected in questions:
        answer = documents.ask(engine, question)
        replies += bool(expected) and answer.found and is_right(answer.text, expected)
        quotes += bool(expected) and answer.found and is_right(answer.quote, expected)
        declined += not expected and not answer.found
        missed += bool(expected) and not answer.found
        print(replies, quotes, declined, missed, json.dumps([question, expected, answer.text]), file=sys.stderr)
    answerable = sum(bool(expected) for _, expected in questions)
    totals = answerable, answerable, len(questions) - answerable, answerable
    return [share(count, total) for count, total in zip((replies, quotes, declined, missed), totals, strict=True)]


def article_questions(folder: Path, count: int, tuning: bool = False) -> list[tuple[str, str]]:
    """Return `count` questions with an answer and half as many with none. Half of the articles are kept for tuning."""
    rows = map(json.loads, (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines())
    half = [(row["question"], row["answer"]) for row in rows if zlib.crc32(row["article"].encode()) % 2 != tuning]
    random.Random(0).shuffle(half)
    answerable, unanswerable = [row for row in half if row[1]][:count], [row for row in half if not row[1]]
    return [row for index, one in enumerate(answerable) for row in [one, *unanswerable[index // 2 :][: index % 2]]]


def as_pdf(markdown: Path, folder: Path) -> Path:
    """As a lecturer would make it: a Word file, exported by LibreOffice."""
    document = docx.Document()
    for block in map(str.strip, markdown.read_text(encoding="utf-8").split("\n\n")):
        document.add_paragraph(block.lstrip("# "), "Heading 1" if block.startswith("#") else None)
    document.save(folder / "text.docx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "text.docx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "text.pdf"


def measure_file(engine: Engine, file: Path, questions: list, is_right, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {file.name: file} | ({"As a PDF": as_pdf(file, Path(folder))} if options.pdf else {})
        rows = (
            [name, *scores(engine, Documents.from_files(path), questions, is_right)] for name, path in files.items()
        )
        print_table(["Document", *COLUMNS], rows)


def articles(engine: Engine, options: argparse.Namespace) -> None:
    questions = article_questions(options.folder, options.count, options.tuning)
    measure_file(engine, options.folder / "articles.md", questions, holds_words, options)


def handout(engine: Engine, options: argparse.Namespace) -> None:
    name = "handout_tuning" if options.tuning else "handout_report"
    measure_file(engine, DATA / f"{name}.md", list(QUESTIONS[name].items()), matches, options)


def answer_stream(engine: Engine, grounding):
    def write(messages, sampling):
        return collection.reply_to(engine, messages, sampling, context_of(engine), NO_THINKING)

    return stream_answer(engine, grounding, GREEDY, write)


def primer(engine: Engine, options: argparse.Namespace) -> None:
    """A question that is not sent to the primer counts as wrong."""
    kind = "tuning" if options.tuning else "report"
    about, general = QUESTIONS[f"primer_{kind}"], QUESTIONS[f"general_{kind}"]
    right = sent = 0
    for question, pattern in (about | general).items():
        grounding = consult_primer(engine, read_question([{"role": "user", "content": question}]))
        reply = list(answer_stream(engine, grounding))[-1].text if grounding and pattern else ""
        right, sent = right + bool(reply and matches(reply, pattern)), sent + bool(grounding and not pattern)
        print(right, sent, bool(grounding), question, repr(reply), file=sys.stderr)
    row = [share(right, len(about)), share(sent, len(general))]
    print_table(["Right about the primer", "General questions sent to it"], [row])


def language(engine: Engine, options: argparse.Namespace) -> None:
    """A reply with no word of either language, such as "x = 4", counts as wrong."""
    questions = tomllib.loads((DATA / "short_questions.toml").read_text(encoding="utf-8"))
    asked = [(expected, text) for expected, texts in questions.items() for text in texts]
    prompts = {
        (page, text): with_system_prompt(options.model, [{"role": "user", "content": text}], fallback=page)
        for page in questions
        for _, text in asked
    }
    distinct = {repr(prompt): prompt for prompt in prompts.values()}
    done = engine.generate_many(distinct.values(), Sampling(0, max_new_tokens=24), chat_template_kwargs=NO_THINKING)
    replies = {key: each.text for key, each in zip(distinct, done, strict=True)}

    def is_in(expected: str, page: str, text: str) -> bool:
        reply = replies[repr(prompts[page, text])]
        lead = len(FRENCH.findall(reply)) - len(ENGLISH.findall(reply))
        if not (right := lead > 0 if expected == "fr" else lead < 0):
            print(page, text, repr(reply), file=sys.stderr)
        return right

    rows = [[page, share(sum(is_in(one, page, text) for one, text in asked), len(asked))] for page in questions]
    print_table(["Page", "Answered in their own language"], rows)


def wait(engine: Engine, options: argparse.Namespace) -> None:
    """CPU time up to the reply's first token. Each measure starts with an empty cache."""
    documents = Documents.from_files(options.folder / "articles.md")
    prompt = engine.encode(" ".join(passage.text for passage in documents.index.passages[:3]))[:300]
    engine.generate(prompt, Sampling(max_new_tokens=2))  # the first call loads the kernels
    ratios = []
    for question, _ in article_questions(options.folder, options.count):
        plain, fresh = (engine.with_cache("float", draft="lookup") for _ in range(2))
        start = time.process_time()
        plain.generate(prompt, Sampling(max_new_tokens=1))
        middle = time.process_time()
        grounding = ground(fresh, [documents.index], read_question([{"role": "user", "content": question}]))
        with closing(answer_stream(fresh, grounding)) as replies:
            next(reply for reply in replies if reply.text or reply.finish_reason)
        ratios.append((time.process_time() - middle) / (middle - start))
    row = [len(ratios), f"{statistics.median(ratios):.1f}", f"{max(ratios):.1f}"]
    print_table(["Questions", "Median wait, over that for 300 tokens", "Longest"], [row])


def indexing(options: argparse.Namespace) -> None:
    """Each size has a process of its own, since the peak of memory never goes down."""
    script = (
        "import sys, time, psutil, pathlib; from gpt_decoder import Documents\n"
        "pathlib.Path('/proc/self/clear_refs').write_text('5')\n"  # this resets the peak, on Linux
        "before, start = psutil.Process().memory_info().rss, time.process_time()\n"
        "pages = Documents.from_files(sys.argv[1]).index.passages[-1].page\n"
        "peak = int(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]) * 1024\n"
        "print(pages, f'{time.process_time() - start:.2f}', f'{(peak - before) / 1e6:.0f}')"
    )
    with tempfile.TemporaryDirectory() as name:
        source, rows = pypdfium2.PdfDocument(as_pdf(options.folder / "articles.md", Path(name))), []
        for copies in (1, 10):
            pdf, file = pypdfium2.PdfDocument.new(), Path(name, f"{copies}.pdf")
            for _ in range(copies):
                pdf.import_pages(source)
            pdf.save(file)
            rows.append(subprocess.check_output([sys.executable, "-c", script, file], text=True).split())
    print_table(["Pages", "CPU seconds", "Peak of added memory (MB)"], rows)


if __name__ == "__main__":
    measures = {each.__name__: each for each in (articles, handout, primer, language, wait)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=[*measures, "indexing"])
    parser.add_argument(
        "--folder", type=Path, help="with articles.md and questions.jsonl, for articles, wait, indexing"
    )
    parser.add_argument("--model", default=GRANITE)
    parser.add_argument("--weights", default="int8")
    parser.add_argument("--count", type=int, default=150, help="of questions with an answer; half as many have none")
    parser.add_argument("--pdf", action="store_true", help="also ask a PDF of the same text, made by LibreOffice")
    parser.add_argument("--tuning", action="store_true", help="ask the questions that guided the thresholds")
    parser.add_argument("--cache", type=Path, help="keep the model's outputs here; delete it if the decoding changes")
    given = parser.parse_args()
    if not given.folder and {"articles", "wait", "indexing"} & set(given.measures):
        parser.error("these measures need --folder")
    print(machine())
    loaded = Engine.from_pretrained(given.model, given.weights) if set(given.measures) & set(measures) else None
    for measure in given.measures:
        if measure == "indexing":
            indexing(given)
            continue
        with remembering(loaded, None if measure == "wait" else given.cache):
            measures[measure](loaded, given)
