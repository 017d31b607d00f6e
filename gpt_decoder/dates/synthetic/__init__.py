"""The seeded generator of training examples for the date model."""
