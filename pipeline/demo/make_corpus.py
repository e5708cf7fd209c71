"""Make the synthetic demo corpus: `python -m trimodal.pipeline.demo.make_corpus`.

Only the face shows `happy`, only the voice shows `angry`, and only the words show `sad`. A
`neutral` clip shows none of them. So one modality can get half of the clips right, two can get
three quarters, and only all three can get them all.
"""

import csv
from itertools import product
from pathlib import Path

import numpy as np

from trimodal.pipeline.demo.puppet import Puppet, write_media

CLASSES = ("angry", "happy", "neutral", "sad")
SPLITS = ["train"] * 5 + ["valid"] * 2 + ["test"] * 2  # one per speaker
TAKES = 2

_THINGS = ("house", "garden", "letter", "boat", "shop", "piano", "photo", "farm", "car")
_PLAIN = ("We checked", "They moved", "She measured", "He painted", "We listed", "They opened")
_WHEN = ("on Monday", "at noon", "this morning", "after lunch", "last week")
_SAD = ("I feel so", "I am terribly", "I have been so", "I am still so")
_SORROWS = ("sad", "miserable", "heartbroken", "unhappy", "lonely and sad")


def words(sad: bool, rng: np.random.Generator) -> str:
    """A sorrowful sentence, or a plain one."""
    thing = rng.choice(_THINGS)
    if sad:
        return f"{rng.choice(_SAD)} {rng.choice(_SORROWS)} about the {thing}."
    return f"{rng.choice(_PLAIN)} the {thing} {rng.choice(_WHEN)}."


def make_corpus(folder: Path) -> None:
    """Write `manifest.csv` and `clips/`."""
    rng = np.random.default_rng(0)
    rows = [("id", "media", "text", "label", "speaker", "split")]
    for number, split in enumerate(SPLITS, 1):
        puppet = Puppet.random(rng)
        for take, (label, _) in enumerate(product(CLASSES, range(TAKES)), 1):
            name, seconds = f"s{number}-{take}", int(rng.integers(10, 16)) / 10
            frames = puppet.film(seconds, label == "happy", rng)
            sound = puppet.speak(seconds, label == "angry", rng)
            write_media(folder / "clips" / f"{name}.mp4", frames, sound)
            while (text := words(label == "sad", rng)) in [row[2] for row in rows]:
                pass
            rows.append((name, f"clips/{name}.mp4", text, label, f"s{number}", split))
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    make_corpus(Path(__file__).with_name("corpus"))
