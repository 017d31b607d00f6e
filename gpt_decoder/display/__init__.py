"""Text in two languages, and HTML for results. The page and a notebook both draw with it."""
