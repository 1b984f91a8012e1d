"""Giving memory back to the operating system."""

import ctypes
import gc


def trim() -> None:
    """glibc keeps what is freed in the middle of its heaps until it is asked. Other allocators do not."""
    gc.collect()
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
