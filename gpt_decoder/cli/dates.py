"""gpt-decoder dates."""

import json
import sys
import tempfile
from argparse import Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from tqdm import tqdm
from transformers.utils.logging import disable_progress_bar

from ..dates.column import Reading
from ..dates.judge import Options
from ..dates.tables import summary
from ..dates.tables.files import SUFFIXES, FileJob, check_output, date_scores, default_output, notes, open_table
from ..dates.tables.layout import find_columns, guess_layout
from ..dates.tables.limits import MAX_FILE_BYTES, MAX_ROWS, SAMPLE_ROWS, TableError
from ..dates.translator import DateTranslator

STANDARD_STREAM = Path("-")


def run_dates(flags: Namespace) -> None:
    disable_progress_bar()  # the model is too small to wait for
    options = Options(flags.order, flags.max_year, flags.partial)
    names_a_file = len(flags.inputs) == 1 and flags.inputs[0].lower().endswith((*SUFFIXES, ".xls", ".ods"))
    if names_a_file or flags.column or any(each is not None for each in (flags.output, flags.sheet, flags.header_row)):
        _translate_file(flags, options)
    else:
        _translate_texts(flags, options)


def _translator(model: str, rows: int) -> DateTranslator:
    """A few rows are done before the kernels would be ready."""
    return DateTranslator.from_pretrained(model, "auto" if rows > 2000 else "float32")


def _translate_texts(flags: Namespace, options: Options) -> None:
    texts = flags.inputs
    if texts in ([], ["-"]):
        texts = [line.rstrip("\r\n") for line in islice(sys.stdin, MAX_ROWS + 1)]
    if len(texts) > MAX_ROWS:
        raise TableError("too_many_rows", limit=MAX_ROWS)
    readings: list[Reading] = []
    translator = _translator(flags.model, len(texts))
    with tqdm(total=len(texts), unit=" dates", delay=1) as progress:
        for chunk in translator.read(texts):
            readings += chunk
            progress.update(len(chunk))
    for text, reading in zip(texts, readings, strict=True):
        result = reading.judged(options)
        plain = f"{result.iso or ''}\t{result.status}\t{notes(result)}".rstrip()
        print(json.dumps({"text": text, **result.as_json(options.partial)}) if flags.json else plain)


def _translate_file(flags: Namespace, options: Options) -> None:
    if len(flags.inputs) != 1:
        raise ValueError("--column, --sheet, --header-row and --output go with exactly one CSV or .xlsx file, or -.")
    if flags.header_row is not None and flags.header_row < 0:
        raise TableError("no_such_row", limit=SAMPLE_ROWS)
    path = Path(flags.inputs[0])
    output = flags.output or (STANDARD_STREAM if path == STANDARD_STREAM else default_output(path))
    if output == STANDARD_STREAM and path.suffix.lower() == ".xlsx":
        raise ValueError("Only a CSV file can go to standard output. Name a workbook's copy with --output.")
    if flags.output is None and flags.column and output != STANDARD_STREAM and output.exists():
        raise ValueError(f"{output} already exists. To replace it, name it with --output.")

    with tempfile.TemporaryDirectory() as scratch:
        if path == STANDARD_STREAM:
            (path := Path(scratch, "in.csv")).write_bytes(sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
        if output != STANDARD_STREAM:
            print(_report(_run(path, output, flags, options), str(output)))
            return
        job = _run(path, Path(scratch, "out.csv"), flags, options)
        sys.stdout.buffer.write(Path(scratch, "out.csv").read_bytes())
        print(_report(job, "to standard output"), file=sys.stderr)


def _run(path: Path, output: Path, flags: Namespace, options: Options) -> FileJob:
    table = open_table(path, flags.encoding)
    check_output(path, output)
    grids, scores_of = table.grids(flags.sheet), partial(date_scores, _translator(flags.model, 0))
    if not flags.column:
        guess = guess_layout(grids, scores_of, flags.header_row)
        likely = "".join(f" '{guess.name(place)}' holds dates." for place in guess.places)
        raise ValueError(f"Name the column of dates with --column. The header has: {guess.listing()}.{likely}")
    job = FileJob(table, find_columns(grids, flags.column, scores_of, flags.header_row), options)
    translator = _translator(flags.model, job.size)
    with tqdm(total=job.size, unit=" cells", delay=1) as progress:
        for done in job.run(translator, output):
            progress.update(done - progress.n)
    return job


def _report(job: FileJob, destination: str) -> str:
    counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.counts(job)) or "no rows"
    sheet, header = job.layout.grid.sheet, job.layout.header
    layout = f"Sheet {sheet}. " * bool(sheet) + ("No header." if header is None else f"The header is row {header + 1}.")
    lines = [f"Wrote {destination}: {counts}.", layout, *(each["en"] for each in summary.findings(job))]
    if any("needs_partial" in result.warnings for column in job.columns.values() for result in column.results):
        lines.append("Add --partial to read partial dates.")
    return "\n".join(lines)
