"""Finding, downloading and quantising a model, and choosing where it runs: devices, threads and memory."""
