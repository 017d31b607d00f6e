"""gpt-decoder dates."""

import dataclasses
import json
import sys
from argparse import Namespace
from collections import Counter
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..dates.files import SUFFIXES, ColumnJob, default_output, notes, open_table
from ..dates.judge import check_options
from ..dates.tables import MAX_ROWS, TableError, column_names
from ..dates.translator import DateTranslator, Reading


def run_dates(options: Namespace) -> None:
    check_options(options.order, options.max_year)
    names_a_file = len(options.inputs) == 1 and options.inputs[0].lower().endswith((*SUFFIXES, ".xls", ".ods"))
    if names_a_file or options.column is not None or options.output:
        _translate_file(options)
    else:
        _translate_texts(options)


def _translator(model: str, rows: int) -> DateTranslator:
    """A few rows are done before the kernels would be ready."""
    return DateTranslator.from_pretrained(model, "auto" if rows > 2000 else "float32")


def _translate_texts(options: Namespace) -> None:
    texts = options.inputs
    if texts in ([], ["-"]):
        texts = [line.rstrip("\r\n") for line in islice(sys.stdin, MAX_ROWS + 1)]
    if len(texts) > MAX_ROWS:
        raise TableError("too_many_rows", limit=MAX_ROWS)
    translator = _translator(options.model, len(texts))
    readings: list[Reading] = []
    with tqdm(total=len(texts), unit=" dates", delay=1) as progress:
        for chunk in translator.read(texts):
            readings += chunk
            progress.update(len(chunk))
    for text, reading in zip(texts, readings, strict=True):
        result = translator.judge(reading, options.order, options.max_year)
        plain = f"{result.iso or ''}\t{result.status}\t{notes(result)}".rstrip()
        print(json.dumps({"text": text, **dataclasses.asdict(result)}) if options.json else plain)


def _translate_file(options: Namespace) -> None:
    if len(options.inputs) != 1:
        raise ValueError("--column and --output go with exactly one CSV or .xlsx file.")
    path = Path(options.inputs[0])
    if options.column is None:
        names = column_names(open_table(path, options.encoding).headers())
        raise ValueError(f"Name the column of dates with --column. The header has: {', '.join(names)}.")
    output = options.output or default_output(path)
    if options.output is None and output.exists():
        raise ValueError(f"{output} already exists. To replace it, name it with --output.")
    job = ColumnJob(path, options.column, options.encoding)
    with tqdm(total=len(job.cells), unit=" rows") as progress:
        for done in job.run(_translator(options.model, len(job.cells)), output, options.order, options.max_year):
            progress.update(done - progress.n)
        progress.update(len(job.cells) - progress.n)
    counts = Counter(result.status for result in job.results.values())
    print(f"Wrote {output}: {', '.join(f'{count} {status}' for status, count in counts.most_common()) or 'no rows'}.")
