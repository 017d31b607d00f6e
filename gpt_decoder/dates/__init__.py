"""Written dates to ISO 8601. The model transcribes; the calendar judges."""
