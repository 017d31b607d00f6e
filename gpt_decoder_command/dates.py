"""The arguments of dates."""

from argparse import ArgumentParser
from pathlib import Path

ORDERS, DEFAULT_MAX_YEAR = ("DMY", "MDY", "YMD"), 2039


def declare_dates(parser: ArgumentParser) -> None:
    """Translate written dates to ISO 8601."""
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="TEXT_OR_FILE",
        help="texts, or one CSV or .xlsx file, or documents with --find, or - (default: lines of standard input)",
    )
    parser.add_argument(
        "--column", action="append", help="a file's column of dates, by name, letter or number; may be repeated"
    )
    parser.add_argument("--sheet", help="of a workbook (default: the first that has the column)")
    parser.add_argument("--header-row", type=int, metavar="N", help="from 1, or 0 for none (default: a guess)")
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        help="the file's copy (default: NAME-iso beside it), or the CSV table of --find; - is standard output",
    )
    parser.add_argument("--encoding", default="utf-8", help="of a CSV file, such as cp1252 (default: utf-8)")
    parser.add_argument("--order", type=str.upper, choices=ORDERS, help="how to read 04/05/21")
    parser.add_argument(
        "--max-year",
        type=int,
        default=DEFAULT_MAX_YEAR,
        help="the latest that a two-digit year can mean (default: %(default)s)",
    )
    parser.add_argument(
        "--partial", action="store_true", help="also read months, years, ranges and approximate dates, into ISO 8601-2"
    )
    parser.add_argument("--json", action="store_true", help="for texts and --find: print one JSON object a line")
    parser.add_argument("--model", default="dates", help="another date checkpoint")
    parser.add_argument(
        "--corrections", type=Path, metavar="CSV", help="your own dates for some texts, under the header text,iso"
    )
    parser.add_argument(
        "--find", action="store_true", help="list the dates inside a text, or inside .txt, .md, .pdf or .docx files"
    )
    parser.set_defaults(run="dates:run_dates")
