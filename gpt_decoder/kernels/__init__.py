"""The CPU fast path: int8 weights, and a whole decoding step in one compiled call.

Read in this order: weights (the format), matmul, attention, step, team (the threads), decoder (the caller).
"""
