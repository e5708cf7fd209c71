"""The three ways in which work on a clip or a study ends without a value."""


class TrimodalError(Exception):
    """Something that the user can put right. The message gives the cause and the fix."""


class UnreadableError(TrimodalError):
    """One clip could not be read. The other clips go on, and nothing is stored for this one."""


class EmptyError(Exception):
    """A clip was read, and holds nothing for an extractor: "no face", "no sound" or "no words".

    This is a result. It is stored as zero rows, with the message as its reason.
    """
