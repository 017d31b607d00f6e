"""gpt-decoder dates: for texts, for the columns of a file, and for the dates inside a document."""

import json
import os
import sys
import tempfile
from argparse import Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from tqdm import tqdm
from transformers.utils.logging import disable_progress_bar

from ..dates.judge import DateResult, Options
from ..dates.reading import Reading
from ..dates.tables import summary
from ..dates.tables.corrections import Corrections, key, read_corrections
from ..dates.tables.files import OTHER_SPREADSHEETS, SUFFIXES, check_output, date_scores, default_output, open_table
from ..dates.tables.found import DatedText, found_csv
from ..dates.tables.guessing import find_columns, guess_layout
from ..dates.tables.job import FileJob
from ..dates.tables.limits import MAX_FILE_BYTES, MAX_ROWS, SAMPLE_ROWS, TableError
from ..dates.tables.prose import is_prose_file, refused_prose
from ..dates.tables.wording import notes
from ..dates.translator import DateTranslator
from ..documents.files import READERS, list_files, read_bytes, read_file
from ..documents.pages import Page
from ..writing import writing_to

STANDARD_STREAM = Path("-")
KERNEL_ROWS = 2000  # Fewer rows than this are done before the kernels would be ready.
CHARACTERS_FOR_A_ROW = 200  # Prose has about one text for the model to read in so many characters.
FIND_HINT = "This looks like prose. To list the dates in it, add --find."


def run_dates(flags: Namespace) -> None:
    disable_progress_bar()  # The model is too small to wait for.
    options = Options(flags.order, flags.max_year, flags.partial)
    is_about_a_table = any(each is not None for each in (flags.column, flags.sheet, flags.header_row))
    if flags.find:
        if is_about_a_table or flags.corrections:
            raise ValueError("--column, --sheet, --header-row and --corrections are for tables, not for --find.")
        _find(flags, options)
    elif is_about_a_table or flags.output is not None or (flags.inputs and all(map(_names_a_file, flags.inputs))):
        _translate_file(flags, options)
    else:
        _translate_texts(flags, options)


def _names_a_file(argument: str) -> bool:
    """A name such as "rapport du 3 mars 2021.pdf" is a text to translate, unless that file exists."""
    if argument.lower().endswith((*SUFFIXES, *OTHER_SPREADSHEETS)):
        return True
    is_undated_document = argument.lower().endswith(tuple(READERS)) and not any(map(str.isdigit, argument))
    return is_undated_document or (Path(argument).suffix[1:].isalpha() and os.path.isfile(argument))


def _translator(model: str, rows: int) -> DateTranslator:
    return DateTranslator.from_pretrained(model, "auto" if rows > KERNEL_ROWS else "float32")


def _corrections(flags: Namespace, translator: DateTranslator) -> Corrections:
    return read_corrections(flags.corrections, translator) if flags.corrections else {}


def _plain(result: DateResult) -> str:
    return f"{result.iso or ''}\t{result.status}\t{notes(result)}".rstrip()


def _is_standard_output(output: Path) -> bool:
    """`-o /dev/stdout` means the same as `-o -`, and the summary must not be mixed into the file."""
    return output == STANDARD_STREAM or output.as_posix() in ("/dev/stdout", "/dev/fd/1")


def _translate_texts(flags: Namespace, options: Options) -> None:
    texts = flags.inputs
    if texts in ([], ["-"]):
        texts = [line.rstrip("\r\n") for line in islice(sys.stdin, MAX_ROWS + 1)]
    if len(texts) > MAX_ROWS:
        raise TableError("too_many_rows", limit=MAX_ROWS)
    readings: list[Reading] = []
    translator = _translator(flags.model, len(texts))
    corrections = _corrections(flags, translator)
    with tqdm(total=len(texts), unit=" dates", delay=1) as progress:
        for chunk in translator.read(texts):
            readings += chunk
            progress.update(len(chunk))
    results = [corrections.get(key(text)) or each.judged(options) for text, each in zip(texts, readings, strict=True)]
    for text, result in zip(texts, results, strict=True):
        print(json.dumps({"text": text, **result.as_json(options.partial)}) if flags.json else _plain(result))
    if refused_prose(texts, results):
        print(FIND_HINT, file=sys.stderr)


def _translate_file(flags: Namespace, options: Options) -> None:
    suffixes = {Path(each).suffix.lower() for each in flags.inputs}
    if suffixes & (READERS.keys() - set(SUFFIXES)):
        raise ValueError("A document has no column of dates. To list the dates in it, add --find.")
    if len(flags.inputs) != 1:
        raise ValueError(
            "Name exactly one CSV or .xlsx file, or -. To list the dates in several documents, add --find."
        )
    if flags.header_row is not None and flags.header_row < 0:
        raise TableError("no_such_row", limit=SAMPLE_ROWS)
    path = Path(flags.inputs[0])
    if not flags.column and is_prose_file(path):
        raise ValueError(f"{FIND_HINT} If it is a table, name its column of dates with --column.")
    output = flags.output or (STANDARD_STREAM if path == STANDARD_STREAM else default_output(path))
    if _is_standard_output(output) and path.suffix.lower() == ".xlsx":
        raise ValueError("Only a CSV file can go to standard output. Name a workbook's copy with --output.")
    if flags.output is None and flags.column and output != STANDARD_STREAM and os.path.lexists(output):
        raise ValueError(f"{output} already exists. To replace it, name it with --output.")

    with tempfile.TemporaryDirectory() as scratch:
        if path == STANDARD_STREAM:
            (path := Path(scratch, "in.csv")).write_bytes(sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
        if not _is_standard_output(output):
            print(_report(_run(path, output, flags, options), path, str(output)))
            return
        job = _run(path, Path(scratch, "out.csv"), flags, options)
        sys.stdout.buffer.write(Path(scratch, "out.csv").read_bytes())
        print(_report(job, path, "to standard output"), file=sys.stderr)


def _run(path: Path, output: Path, flags: Namespace, options: Options) -> FileJob:
    table = open_table(path, flags.encoding)
    check_output(output, [path, *filter(None, [flags.corrections])], path.suffix)
    grids, translator = table.grids(flags.sheet), _translator(flags.model, 0)
    scores_of = partial(date_scores, translator)
    if not flags.column:
        guess = guess_layout(grids, scores_of, flags.header_row)
        likely = "".join(f" '{guess.name(place)}' holds dates." for place in guess.places)
        other = " If it is prose and not a table, add --find." * (path.suffix.lower() == ".txt")
        raise ValueError(f"Name the column of dates with --column. The header has: {guess.listing()}.{likely}{other}")
    layout = find_columns(grids, flags.column, scores_of, flags.header_row)
    job = FileJob(table, layout, options, _corrections(flags, translator))
    with tqdm(total=job.size, unit=" cells", delay=1) as progress:
        for done in job.run(translator if job.size <= KERNEL_ROWS else _translator(flags.model, job.size)):
            progress.update(done - progress.n)
    job.save(output)
    return job


def _report(job: FileJob, path: Path, destination: str) -> str:
    counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.counts(job)) or "no rows"
    sheet, header = job.layout.grid.sheet, job.layout.header
    layout = f"Sheet {sheet}. " * bool(sheet) + ("No header." if header is None else f"The header is row {header + 1}.")
    lines = [f"Wrote {destination}: {counts}.", layout, *(each["en"] for each in summary.findings(job))]
    if any("needs_partial" in result.warnings for column in job.columns.values() for result in column.results):
        lines.append("Add --partial to read partial dates.")
    if is_prose_file(path) or any(refused_prose(each.texts, each.results) for each in job.columns.values()):
        lines.append("These cells look like prose. To list the dates in a document, use --find instead of --column.")
    return "\n".join(lines)


def _documents(inputs: list[str]) -> tuple[dict[str, list[Page]], list[Path]]:
    """By name, the pages to search, and also the files that they came from."""
    if inputs in ([], ["-"]):
        return {"": read_bytes("standard input.txt", sys.stdin.buffer.read(MAX_FILE_BYTES + 1))}, []
    # An argument with spaces is a text, unless it is a path or ends as a file's name does.
    paths = [each for each in inputs if os.path.exists(each) or each.lower().endswith((*READERS, *SUFFIXES))]
    if not paths and all(len(each.split()) > 1 for each in inputs):
        return {"": [Page("\n".join(inputs))]}, []
    files = list_files(inputs)
    return {name: read_file(path) for name, path in files.items()}, list(files.values())


def _find(flags: Namespace, options: Options) -> None:
    if flags.json and flags.output:
        raise ValueError("--json prints to standard output, and --output writes a CSV file. Choose one.")
    documents, files = _documents(flags.inputs)
    if flags.output and not _is_standard_output(flags.output):
        check_output(flags.output, files, ".csv")
    characters = sum(len(page.text) for pages in documents.values() for page in pages)
    translator = _translator(flags.model, characters // CHARACTERS_FOR_A_ROW)
    texts = [DatedText(name, pages, translator, options) for name, pages in documents.items()]
    count = sum(len(text.dates) for text in texts)
    if flags.output and _is_standard_output(flags.output):
        sys.stdout.buffer.write(found_csv(texts, "en").removeprefix("\ufeff").encode())
    elif flags.output:
        with writing_to(flags.output) as draft:
            draft.write_bytes(found_csv(texts, "en").encode())
        print(f"Wrote {flags.output}. Dates found: {count}.")
    elif not count:
        print("No date was found.", file=sys.stderr)
    else:
        for place, found in (each for text in texts for each in text.places()):
            where = f"page {place['page']}" if place["page"] else f"line {place['line']}"
            name = f"{place['file']}, " * (len(texts) > 1)
            plain = f"{name}{where}\t{' '.join(place['text'].split())}\t{_plain(found)}"
            print(json.dumps(place | found.as_json(partial=True)) if flags.json else plain)
