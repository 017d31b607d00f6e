"""The Gradio app. It reads step records and results, and leaves the models to the engine."""
