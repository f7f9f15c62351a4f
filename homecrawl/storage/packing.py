"""Compression for derived state. Zstandard costs less than writing the bytes that it saves."""

import threading

import zstandard

from homecrawl.storage.database import CorruptState


class _Codecs(threading.local):
    """They are costly to make, and not safe to share between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _codecs.decompressor.decompress(data)
    except (zstandard.ZstdError, MemoryError) as error:  # a damaged header can state any size
        raise CorruptState(error) from None
