"""The entry point of the Hugging Face Space. GPT_DECODER_MODEL picks the chat model."""

from gpt_decoder.ui.app import launch

if __name__ == "__main__":
    launch()
