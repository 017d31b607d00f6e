"""The CPU fast path: int8 weights, and a whole decoding step in one compiled call.

Read in this order: weights (the format), matmul, attention, step, team (the threads), stack (the caller),
then decoder or seq2seq.
"""
