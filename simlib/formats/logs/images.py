"""What Codex charges for an image in a log. Only the image's header is decoded."""

import struct
from binascii import a2b_base64

from simlib.formats.logs.schema import Part
from simlib.rules.estimates import BYTES_PER_TOKEN, IMAGE_BYTES, MAX_PATCHES, patch_bytes

HEADER_CHARACTERS = 2**17  # A JPEG gives its size only after its metadata.
JPEG_FRAMES = (0xC0, 0xC1, 0xC2)


def image_charge(part: Part) -> int:
    """In bytes, as the estimator counts them."""
    if part.detail != "original":
        return IMAGE_BYTES
    _, inline, encoded = bytes(memoryview(part.image_url)[:HEADER_CHARACTERS]).partition(b"base64,")
    if not inline:
        return MAX_PATCHES * BYTES_PER_TOKEN
    encoded = encoded.rstrip(b'"')
    try:
        return patch_bytes(*dimensions(a2b_base64(encoded[: len(encoded) // 4 * 4])))
    except (ValueError, struct.error):
        return IMAGE_BYTES


def dimensions(header: bytes) -> tuple[int, int]:
    """Of a PNG or a JPEG, in either order."""
    if header.startswith(b"\x89PNG"):
        return struct.unpack_from(">II", header, 16)
    position = 2
    while header.startswith(b"\xff\xd8"):
        marker, length = struct.unpack_from(">xBH", header, position)
        if marker in JPEG_FRAMES:
            return struct.unpack_from(">HH", header, position + 5)
        position += 2 + length
    raise ValueError("neither PNG nor JPEG")
