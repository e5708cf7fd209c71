"""Small recordings whose right decoding is known."""

from fractions import Fraction

import av
import numpy as np

LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}


def sweep(seconds, rate=16_000, start=0.0):
    """A rising tone, so that every instant sounds different."""
    time = start + np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (150 * time + 20 * time**2))).astype(np.float32)


def grey(level, width=64, height=48):
    return np.full((height, width, 3), level, np.uint8)


def write(path, *, sound=None, rate=16_000, audio="pcm_s16le", images=(), **picture):
    """Write `sound` (samples, or channels by samples) and `images` into one file."""
    options = picture.pop("options", {})
    sound_begins = picture.pop("sound_begins", 0)
    with av.open(f"file:{path}", "w", options=options) as file:
        packets = []
        if len(images):
            packets.append(_picture(file, images, **picture))
        if sound is not None:
            packets.append(_sound(file, np.atleast_2d(sound), rate, audio, sound_begins))
        made = [packet for stream in packets for packet in stream]
        file.mux(sorted(made, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def _sound(file, channels, rate, codec, begins):
    layout = LAYOUTS[len(channels)]
    stream = file.add_stream(codec, rate, layout=layout)
    packed = np.ascontiguousarray(channels.T, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, round(begins * rate), Fraction(1, rate)
    return (packet for part in (frame, None) for packet in stream.encode(part))


def _picture(file, images, *, video="libx264", fps=10, times=None, rotation=0, aspect=None):
    options = {"preset": "ultrafast", "crf": "8", "bf": "2"} if video == "libx264" else {}
    stream = file.add_stream(video, fps, options=options)
    stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
    stream.codec_context.gop_size = 10
    if times is not None:
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
    if rotation:
        stream.set_display_rotation(rotation)
    if aspect:
        stream.codec_context.sample_aspect_ratio = aspect
    frames = [av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24") for image in images]
    for index, frame in enumerate(frames):
        frame.pts = index if times is None else round(times[index] * 1000)
        frame.time_base = Fraction(1, fps if times is None else 1000)
    return (packet for frame in (*frames, None) for packet in stream.encode(frame))
