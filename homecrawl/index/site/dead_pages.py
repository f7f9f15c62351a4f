"""Takes dead pages' text out of the base, and tells the readers which pages are dead."""

import zlib

import numpy as np

from homecrawl.arrays import Flags
from homecrawl.index.postings.shards import encode_table
from homecrawl.index.segments import Base
from homecrawl.index.site.output import Output
from homecrawl.index.site.text_blocks import join_block
from homecrawl.site_format import CHANGES, SLOT_BITS, split_block, text_block_name


def erase_text(base: Base, is_dead: Flags, output: Output) -> dict[int, int | None]:
    """Write the blocks of the newly dead again, without them and under new names. Returns the new
    value of `base.rewritten`."""
    rows, rewritten = base.rows(), dict(base.rewritten)
    newly_dead = np.flatnonzero(is_dead & ~rows["is_dead"])
    dead_ids = set(rows["id"][newly_dead].tolist())
    # A page's text lies in the blocks from its own first to the next page's first.
    firsts = np.r_[rows["id"] >> SLOT_BITS, base.described["blocks"] - 1].tolist()
    numbers = {block for n in newly_dead.tolist() for block in range(firsts[n], firsts[n + 1] + 1)}
    for number in sorted(numbers):
        if number in rewritten and rewritten[number] is None:
            continue
        name = text_block_name(number, rewritten.get(number))
        pieces = split_block(output.read_from_base(name))
        kept = [(row, piece) for row, piece in pieces if row[0] not in dead_ids]
        if len(kept) < len(pieces):
            output.remove_from_base(name)
            rewritten[number] = None
            if kept:
                data = join_block(kept)
                rewritten[number] = zlib.crc32(data)
                output.add_to_base(text_block_name(number, rewritten[number]), data)
    return rewritten


def write_changes(base: Base, output: Output) -> str | None:
    """Returns the folder of the file; None if no page is dead."""
    rows = base.rows()
    if not rows["is_dead"].any():
        return None
    renamed = sorted(
        (n, checksum) for n, checksum in base.rewritten.items() if checksum is not None
    )
    blocks, checksums = np.array(renamed, np.int64).reshape(-1, 2).T
    columns = {
        "dead": np.diff(rows["id"][rows["is_dead"]], prepend=0),
        "block": np.diff(blocks, prepend=0),
        "checksum": checksums,
    }
    return output.add_lone_file(f"{CHANGES}0", encode_table({}, columns))
