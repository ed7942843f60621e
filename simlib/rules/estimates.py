"""How Codex estimates tokens without a tokenizer.

Mirrors core/src/context_manager/history.rs.
"""

from math import ceil

from simlib.model.item import Item
from simlib.model.settings import Model
from simlib.model.vocabulary import Kind, Mail

BYTES_PER_TOKEN = 4
REASONING_ENVELOPE_BYTES = 650
NAMESPACE_BYTES = len("functions")
IMAGE_BYTES = 7_373
PATCH_PIXELS = 32
MAX_PATCHES = 10_000
IMAGE_PIXELS = 1_024  # A scenario's images are squares of this side.


def tokens_in(size: int) -> int:
    """Codex's whole tokenizer: four bytes to the token, rounded up."""
    return (size + BYTES_PER_TOKEN - 1) // BYTES_PER_TOKEN


def estimate(kind: Kind, size: int) -> int:
    """The tokens that Codex charges for an item. Ciphertext is worth less than its length."""
    if kind is Kind.REASONING:
        return tokens_in(max(0, size * 3 // 4 - REASONING_ENVELOPE_BYTES))
    if kind is Kind.OPAQUE:
        return tokens_in((size + 2) // 3)
    return tokens_in(size)


def image_bytes(model: Model) -> int:
    """The charge for an image: a token a patch at original detail, otherwise a flat rate."""
    if model.use_responses_lite or model.supports_image_detail_original:
        return patch_bytes(IMAGE_PIXELS, IMAGE_PIXELS)
    return IMAGE_BYTES


def patch_bytes(width: int, height: int) -> int:
    patches = ceil(width / PATCH_PIXELS) * ceil(height / PATCH_PIXELS)
    return BYTES_PER_TOKEN * min(patches, MAX_PATCHES)


def server_tokens(size: int, bytes_per_token: float) -> int:
    """The assumed count of the server, whose real tokenizer Codex never sees."""
    return ceil(size / bytes_per_token)


def new_item(kind: Kind, size: int, extra_bytes: int, bytes_per_token: float) -> Item:
    """An item of `size` bytes of text, with both of its token counts."""
    return Item(
        id=-1,
        kind=kind,
        bytes=size,
        estimate=estimate(kind, size + extra_bytes),
        tokens=server_tokens(size, bytes_per_token),
        bytes_per_token=bytes_per_token,
        extra_bytes=extra_bytes,
        images=0,
        call_id=0,
        marker_bytes=0,
        seams=0,
        mail=Mail.NONE,
        unseen=False,
    )


def resized(item: Item, size: int) -> Item:
    """The same item with `size` bytes of text."""
    return item._replace(
        bytes=size,
        estimate=estimate(item.kind, size + item.extra_bytes),
        tokens=server_tokens(size, item.bytes_per_token),
    )


def with_images(message: Item, images: int, bytes_each: int) -> Item:
    """The same message with this many images before its text."""
    extra_bytes = images * bytes_each
    return message._replace(
        images=images, extra_bytes=extra_bytes, estimate=tokens_in(message.bytes + extra_bytes)
    )
