"""An item of history, as the rules and retention policies see it."""

from typing import NamedTuple

from simlib.model.vocabulary import Kind, Mail


class Item(NamedTuple):
    """Sizes only, never text. To make a smaller one, use `simlib.rules.resized` or `cut`."""

    id: int  # Rises in order of arrival, and stays the same when the item is cut.
    kind: Kind
    bytes: int  # Of its text or ciphertext.
    estimate: int  # Tokens, as Codex reckons them from bytes.
    tokens: int  # Tokens of its text, as the server counts them.
    bytes_per_token: float  # Gives the server's count of a shortened text.
    extra_bytes: int  # What Codex charges beside the text: a call id, a namespace, images.
    images: int
    call_id: int  # The same for a call and its output; 0 for other kinds.
    marker_bytes: int  # Of the truncation marker inside its text, if it was cut.
    seams: int  # Above 0 when its text is stored in parts; `rules.parts` reads their sizes.
    mail: Mail
    unseen: bool  # An agent's message that no ordinary request has yet delivered.
