"""Check placement.py against the test vectors in the specification.

Usage: python3 check_vectors.py path/to/placement.md
"""

import re
import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from placement import partition, ring

Row = dict[str, str]
Vector = tuple[str, str, str]  # Its name, the page's answer and the port's answer.


def table(page: str, first_heading: str) -> list[Row]:
    """Return the rows of the Markdown table that starts with this heading, if there is one."""
    found = re.search(rf"^\| *{first_heading} *\|.*(\n\|.*)+", page, re.MULTILINE)
    if not found:
        return []
    lines = [line.strip().strip("|") for line in found[0].splitlines()]
    headings, _rule, *rows = [[cell.strip() for cell in line.split("|")] for line in lines]
    return [dict(zip(headings, row, strict=True)) for row in rows]


def ring_vectors(rows: list[Row]) -> Iterator[Vector]:
    for row in rows:
        slots, *expected = row.values()
        owners = ring(int(slots))
        digest = zlib.crc32(struct.pack(f">{len(owners)}H", *owners))
        actual = [str(len(owners)), " ".join(map(str, owners[:8])), f"{digest:08x}"]
        yield f"ring of {slots}", " | ".join(expected), " | ".join(actual)


def key_vectors(rows: list[Row]) -> Iterator[Vector]:
    for row in rows:
        digits, _, repeats = row["key"].partition("×")
        key = bytes.fromhex(digits) * int(repeats or 1)
        for column in list(row)[1:]:
            base, count = column.split(",")
            actual = partition(key, int(count), None if base == "new" else int(base))
            yield f"key {row['key']} at ({column})", row[column], str(actual)


def main(path: str) -> int:
    page = Path(path).read_text(encoding="utf-8")
    rings, keys = table(page, "slots"), table(page, "key")
    if not rings or not keys:
        print(f"no {'key' if rings else 'ring'} vectors found in {path}")
        return 1
    vectors = [*ring_vectors(rings), *key_vectors(keys)]
    mismatches = [f"{name}: expected {want}, got {got}" for name, want, got in vectors if want != got]
    print("\n".join(mismatches) or f"{len(vectors)} vectors match")
    return 1 if mismatches else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
