"""The CPU fast path: quantised weights, and a whole decoding step in one compiled call.

Read in this order: weights and inputs (the formats), matmul, attention, step, team (the threads), packing and stack
(the callers), then decoder or seq2seq, and summary, which reads the logits. vectors.py and byte_products.py give them
the CPU's instructions, and can be taken on trust. amx.py is the product again, for the CPUs that have AMX. This file,
aligned.py and coverage.py import nothing of Numba, which is slow to import.
"""
