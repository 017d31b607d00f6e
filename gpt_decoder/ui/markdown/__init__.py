"""A reply as HTML. Models mix Markdown with code and formulas, so a sign is read as markup only where it clearly is."""
