"""The loop of generation.py, for many requests at once: continuous batching over a paged KV cache.

Read in this order: engine, run, request, scheduler, planner, allocator, blocks. Then drafts, turns and asynchronous.
"""
