"""Giving memory back to the operating system."""

import ctypes
import gc

import re2


def trim() -> None:
    """glibc keeps what is freed in the middle of its heaps until it is asked. Other allocators do not."""
    re2.purge()  # It keeps the latest patterns, though nobody else does.
    gc.collect()
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
