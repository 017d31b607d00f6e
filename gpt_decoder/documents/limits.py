"""How large documents may be, and the reasons to refuse one."""

from typing import Any

from ..display.language import say

MAX_FILE_BYTES = 50_000_000
MAX_UNZIPPED_BYTES = 200_000_000  # of a .docx file
MAX_PAGES = 2_000  # of one PDF
MAX_CHARACTERS = 6_000_000  # of all the documents together; a course of 300 pages has about a million
MAX_DOCUMENTS = 200
MAX_QUESTION_CHARACTERS = 8_000


class DocumentError(ValueError):
    """Its message is a phrase of display/strings/documents.toml, so that the page can say the same in French."""

    def __init__(self, code: str, **values: Any) -> None:
        self.code, self.words = code, say(f"document_error.{code}", **values)
        super().__init__(self.words["en"])
