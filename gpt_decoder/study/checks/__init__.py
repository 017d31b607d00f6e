"""Checks of a student's own code. Each file holds the cases of one exercise, its solution and its known mistakes."""
