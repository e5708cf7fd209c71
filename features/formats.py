"""Version checks for what is stored."""

from trimodal.features.errors import TrimodalError


class NewerFormatError(TrimodalError):
    """A file comes from a later release. It is not damaged, and must be left alone."""


def require_format(found: int, known: int, what: str) -> None:
    """Refuse a format that only a later release can read."""
    if found > known:
        raise NewerFormatError(
            f"{what} has format version {found}, and this release of trimodal reads up to "
            f"version {known}. Upgrade trimodal."
        )
