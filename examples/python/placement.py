"""Keystay's placement of keys in partitions, ported from its specification, placement.md.

    partition(b"user:42", 12)           # 10, in a new topic of 12 partitions
    partition(b"user:42", 24, base=12)  # 1, in a topic adopted at 12 and grown to 24

Needs Python 3.10 or later and the xxhash package.
"""

import struct
from array import array
from collections.abc import Sequence
from functools import lru_cache

import xxhash

MAX_PARTITIONS = 32_768
MIN_ARCS_PER_SLOT = 256
GOLDEN_GAMMA = 0x9E3779B97F4A7C15
MASK_32 = (1 << 32) - 1
MASK_64 = (1 << 64) - 1


def partition(key: bytes, partitions: int, base: int | None = None) -> int:
    """Return the partition for a serialized key.

    `base` is the partition count when the topic was adopted, or None for a new topic.
    Raises ValueError unless 1 <= base <= partitions <= 32,768.
    """
    if base is None:
        return _slot(xxhash.xxh3_64_intdigest(key), partitions)
    if not 1 <= base <= partitions:
        raise ValueError(f"base must be from 1 to the partition count ({partitions}), not {base}")
    kafka_hash = _murmur2(key) & 0x7FFFFFFF
    slot = _slot((kafka_hash * GOLDEN_GAMMA) & MASK_64, partitions)
    return slot if slot >= base else kafka_hash % base


@lru_cache(maxsize=32)
def ring(slots: int) -> Sequence[int]:
    """Return the owner of each arc, in order. The largest rings take seconds to build."""
    if not 1 <= slots <= MAX_PARTITIONS:
        raise ValueError(f"partition count must be from 1 to {MAX_PARTITIONS}, not {slots}")
    arcs = MIN_ARCS_PER_SLOT
    lists = [array("L", range(arcs))]
    random = _SplitMix64()
    for n in range(1, slots):
        if arcs == MIN_ARCS_PER_SLOT * n:  # Split every arc in two.
            lists = [array("L", (2 * a + half for a in old for half in (0, 1))) for old in lists]
            arcs *= 2
        lists.append(array("L"))
        for i in range(arcs // (n + 1)):
            donor = lists[(arcs - 1 - i) % n]
            pick = random.draw(len(donor))
            lists[n].append(donor[pick])
            donor[pick] = donor[-1]
            donor.pop()

    owners = array("H", [0]) * arcs
    for slot, owned in enumerate(lists):
        for arc in owned:
            owners[arc] = slot
    return memoryview(owners).toreadonly()  # Callers share it through the cache.


def _slot(hash64: int, slots: int) -> int:
    """Return the owner of the arc that the top bits of the hash name."""
    owners = ring(slots)
    arc_bits = len(owners).bit_length() - 1
    return owners[hash64 >> (64 - arc_bits)]


class _SplitMix64:
    def __init__(self) -> None:
        self._state = 0

    def draw(self, bound: int) -> int:
        """Return the next number, scaled to lie from 0 to bound - 1."""
        z = self._state = (self._state + GOLDEN_GAMMA) & MASK_64
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK_64
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK_64
        z ^= z >> 31
        return ((z >> 32) * bound) >> 32


def _murmur2(data: bytes) -> int:
    """Return the 32-bit MurmurHash2 of Kafka's Java client, unsigned."""
    m = 0x5BD1E995
    h = 0x9747B28C ^ len(data)
    tail_start = len(data) - len(data) % 4
    for (k,) in struct.iter_unpack("<I", data[:tail_start]):
        k = (k * m) & MASK_32
        k = ((k ^ (k >> 24)) * m) & MASK_32
        h = ((h * m) & MASK_32) ^ k
    if tail := data[tail_start:]:
        h = ((h ^ int.from_bytes(tail, "little")) * m) & MASK_32
    h = ((h ^ (h >> 13)) * m) & MASK_32
    return h ^ (h >> 15)
