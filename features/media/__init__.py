"""Decoding sound and frames from local files. Importing this much loads no decoder."""

RATE = 16_000  # samples a second, of all decoded sound

LONGEST_CLIP = 30 * 60  # seconds; the file that a clip is a span of may be of any length
LARGEST_FRAME = 8192 * 8192  # pixels
OVERRUN = 0.5  # seconds by which a span may end after its file, as rounded annotations do
