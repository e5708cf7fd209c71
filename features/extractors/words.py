"""The text that the text extractors read, and its words."""

import re

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import LONGEST_TEXT, Clip
from trimodal.features.errors import EmptyError, UnreadableError

# A contraction is two words ("do", "n't"), as it is for NLTK's tagger and in GloVe.
_WORD = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+(?:-\w+)*", re.IGNORECASE)


def text_of_clip(clip: Clip) -> str:
    """A clip's text, if it has any and is within the limit."""
    if len(clip.text) > LONGEST_TEXT:
        raise UnreadableError(
            f"its text has {len(clip.text):,} characters, and the limit is {LONGEST_TEXT:,}. "
            "Split it into several clips."
        )
    if not clip.text.strip():
        raise EmptyError("no words")
    return clip.text


def lower(text: str) -> str:
    """Lower case with every character in its place, so that spans hold for the original."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()


def words_of(clip: Clip) -> tuple[list[str], NDArray[np.float32]]:
    """A clip's words, in lower case if it is all capitals, and their spans in characters."""
    text = text_of_clip(clip).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    found = list(_WORD.finditer(lower(text) if text.isupper() else text))
    if not found:
        raise EmptyError("no words")
    return [word[0] for word in found], np.array([word.span() for word in found], np.float32)
