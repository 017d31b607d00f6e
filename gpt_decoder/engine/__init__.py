"""The one generation loop, from a prompt to a stream of steps.

Read in this order: engine, run, scheduler, batch (the contract with a backend), blocks, then torch_backend.
"""
