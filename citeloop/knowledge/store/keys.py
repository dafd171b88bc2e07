"""Names that follow from content. Under other hashes, everything would be embedded again."""

import hashlib


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def key_of(*parts: object) -> int:
    """A key that follows from `parts`. It has 63 bits, to fit every store's integers."""
    return int(digest_of("\0".join(map(str, parts)).encode())[:16], 16) >> 1


def original_key(content: int) -> int:
    """Of the blob with the bytes from which a content was read."""
    return key_of(content, "original")
