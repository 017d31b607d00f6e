"""What runs the model for the engine: a batch of tokens goes in, and logits come out.

Read in this order: backend and batch (the contract), storage, torch_backend, kernel_backend.
"""
