"""Checks against fairseq, which runs in an environment of its own."""
