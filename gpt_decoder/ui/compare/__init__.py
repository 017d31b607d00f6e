"""The comparison tab, and the /compare route."""
