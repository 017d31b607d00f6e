"""Between text and token ids: prompts and chat templates go in, and streamed text and tool calls come out."""
