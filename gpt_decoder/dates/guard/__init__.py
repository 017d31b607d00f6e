"""Checks a transcript against its text both ways: it invented nothing, and it dropped nothing that matters."""
