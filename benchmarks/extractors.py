"""`python -m benchmarks.extractors [--device D] [--json] [NAME...]`: clips a second, end to end.

TRIMODAL_VIDEOS names a folder of MP4 files, and TRIMODAL_MOSI the sentences (see `text`). Each
extractor runs as in a study, with its defaults and a warm model. One whose weights are not on disk
is passed over.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from typing import Any

from benchmarks.opensmile import videos
from benchmarks.text import sentences
from trimodal.features.clip import Clip, Rows
from trimodal.features.engine import Engine
from trimodal.features.extractors import EXTRACTORS
from trimodal.features.recipe import FeatureSpec, Recipe
from trimodal.features.settings import Runtime

# A name, then its extractor and the settings that differ from the defaults.
FEATURES: dict[str, tuple[str, dict[str, Any]]] = {
    "albert": ("text", {}),
    "roberta-large": ("text", {"model": "FacebookAI/roberta-large"}),
    "polarity": ("polarity", {}),
    "glove": ("glove", {"vectors": "glove.840B.300d.txt"}),
    "opensmile": ("opensmile", {}),
    "whisper-small": ("speech", {}),
    "whisper-large": ("speech", {"model": "openai/whisper-large-v3-turbo", "layers": (20,)}),
    "wav2vec2-base": ("speech", {"model": "facebook/wav2vec2-base-960h"}),
    "vgg-spectrogram": ("vgg", {"input": "spectrogram"}),
    "vq-wav2vec": ("vq-wav2vec", {}),
    "speechbert": ("speechbert", {}),
    "transcript": ("transcript", {}),
    "frames": ("faces", {"detector": "frame"}),  # decoding alone
    "yunet": ("faces", {}),
    "haar": ("faces", {"detector": "haar"}),
    "insightface": ("faces", {"detector": "insightface"}),
    "face-motion": ("face-motion", {}),
    "vgg-faces": ("vgg", {}),
    "dinov2-small": ("image", {}),
    "fabnet": ("fabnet", {}),
    "openface": ("openface", {}),
}


def main() -> None:
    """Print each feature's speed, and its size for a clip."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(FEATURES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--clips", type=int, default=24, help="videos; 8 times as many sentences")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    recorded = [Clip(file.stem, file) for file in videos(arguments.clips)]
    written = [Clip(text, text=text) for text in sentences(8 * arguments.clips)]
    results = []
    with Engine(Runtime(device=arguments.device)) as engine:
        for name in arguments.names or FEATURES:
            if (recipe := _recipe(name)) is None:
                print(f"{name}: its weights are not on disk", file=sys.stderr)
                continue
            clips = written if recipe.build().reads == "text" else recorded
            speed, size = _measure(engine, recipe, clips)
            results.append({"feature": name, "clips_per_second": speed, "bytes_per_clip": size})
            if not arguments.json:
                print(f"{name:16} {speed:9.1f} clips/s {size / 1000:9.1f} kB a clip", flush=True)
    if arguments.json:
        print(json.dumps(results, indent=2))


def _recipe(name: str) -> Recipe | None:
    extractor, settings = FEATURES[name]
    spec = FeatureSpec(extractor, EXTRACTORS[extractor].settings_type(**settings))
    if not all(weights.on_disk() for weights in spec.build().weights().values()):
        return None
    faces = (_recipe("yunet") or _recipe("haar")) if spec.build().upstream else None
    return Recipe.of(spec, faces)


def _measure(engine: Engine, recipe: Recipe, clips: list[Clip]) -> tuple[float, float]:
    fed: Sequence[Rows | None] = [None] * len(clips)
    if recipe.upstream:
        fed = engine.features({"faces": recipe.upstream}, clips).features["faces"]
    jobs = list(zip(clips, fed, strict=True))
    list(engine.compute(recipe, jobs[:4]))
    began = time.perf_counter()
    done = [rows for rows in engine.compute(recipe, jobs) if isinstance(rows, Rows)]
    seconds = time.perf_counter() - began
    engine.unload()
    return len(done) / seconds, sum(rows.values.nbytes for rows in done) / len(done)


if __name__ == "__main__":
    main()
