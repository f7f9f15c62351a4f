"""Compression for derived state. It halves the parsed pages."""

import threading
from compression import zstd

from homecrawl.storage.database import CorruptState

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: True,
}


class _PerThread(threading.local):
    """A compressor is costly to make."""

    def __init__(self) -> None:
        self.compressor = zstd.ZstdCompressor(options=_OPTIONS)


_per_thread = _PerThread()


def compress(data: bytes) -> bytes:
    return _per_thread.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except zstd.ZstdError as error:
        raise CorruptState(error) from None
