"""Has glibc return freed memory to the system. Elsewhere these do nothing."""

import ctypes
import sys

_MMAP_THRESHOLD = -3  # the number of that option of `mallopt`
_LARGE_BLOCK = 500_000


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def give_back_memory() -> None:
    """Of this process, after a step that has freed large arrays."""
    _call_glibc("malloc_trim", 0)


def give_back_large_blocks_at_once() -> None:
    """From now on. Otherwise each thread keeps the room for the largest body that it has read."""
    _call_glibc("mallopt", _MMAP_THRESHOLD, _LARGE_BLOCK)
