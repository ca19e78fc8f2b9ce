"""Prints its count of collections, and the milliseconds between their callbacks."""
import gc
import os
import sys
import time

moments = []
gc.callbacks.append(lambda phase, info: moments.append(time.perf_counter()))
kept = [[i] for i in range(int(sys.argv[1]) * 100000)]
gc.disable()
gc.collect()
count = sum(generation["collections"] for generation in gc.get_stats())
print(count, (sum(moments[1::2]) - sum(moments[::2])) * 1000, flush=True)
os._exit(0)  # An orderly exit would collect again.
