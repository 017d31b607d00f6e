"""The Gradio app. docs/app.md says how its parts fit together."""
