"""The CPU fast path: quantised weights, and a whole decoding step in one compiled call.

Read in this order: weights (the format), matmul, attention, step, team (the threads), packing and stack (the
callers), then decoder or seq2seq. amx.py is the product again, for the CPUs that have those instructions. This file and
coverage.py import nothing of Numba, which is slow to import.
"""
