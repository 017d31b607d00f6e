"""Answers from documents: files become pages, pages become passages, and a search finds the one to answer from."""
