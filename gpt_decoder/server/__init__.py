"""An OpenAI-compatible HTTP server over one engine, and its deployment on Ray Serve."""
