"""The chat tab, and the /chat route."""
