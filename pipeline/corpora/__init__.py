"""Corpora in every layout as one manifest, with its labels and splits."""

from trimodal.pipeline.corpora.reading import READERS, read_corpus

__all__ = ["READERS", "read_corpus"]
