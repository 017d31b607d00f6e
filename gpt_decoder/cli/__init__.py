"""What each command does: its options in, one library call out. gpt_decoder_command declares the options."""

from gpt_decoder_command import main

__all__ = ["main"]
