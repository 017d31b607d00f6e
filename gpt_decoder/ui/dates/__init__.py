"""The dates tab, and the /translate_date route."""
