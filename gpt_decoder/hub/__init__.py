"""Folders that anyone can load, and sending them to the Hugging Face Hub."""
