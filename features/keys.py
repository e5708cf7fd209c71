"""A clip's key: the hash of just what one extractor reads of it."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.extractor import AnyExtractor
from trimodal.features.recipe import FeatureSpec, Recipe


def file_read(extractor: AnyExtractor, clip: Clip) -> Path | None:
    """The file that an extractor opens for a clip, if any."""
    if sidecar := extractor.sidecar(clip):
        return sidecar
    if extractor.reads == "sound":
        return clip.sound
    return clip.media if extractor.reads == "picture" else None


def files_read(specs: Iterable[FeatureSpec], clips: Sequence[Clip]) -> list[Path]:
    """Every file that some features open for some clips, once."""
    extractors = [spec.build() for spec in specs]
    return list(
        dict.fromkeys(file for it in extractors for clip in clips if (file := file_read(it, clip)))
    )


def clip_keys(
    recipe: Recipe, clips: Sequence[Clip], digests: Mapping[Path, str]
) -> list[str | None]:
    """Key each clip. None stands for a clip whose file has no digest, because it was not found."""
    extractor = recipe.build()
    keys = [_key(extractor, clip, digests) for clip in clips]
    if recipe.upstream is None:
        return keys
    fed = clip_keys(recipe.upstream, clips, digests)
    return [
        own if own == other else own and other and _hash(f"{own} {other}")
        for own, other in zip(keys, fed, strict=True)
    ]


def _key(extractor: AnyExtractor, clip: Clip, digests: Mapping[Path, str]) -> str | None:
    source = extractor.reads
    if source == "text":
        return _hash(f"text {clip.text}")
    end = None if clip.end is None else round(clip.end * 1e6)
    span = f"{round((clip.start or 0) * 1e6)} {end}"
    if source == "id":
        return _hash(f"id {span} {clip.cut} {clip.id}")
    file = file_read(extractor, clip)
    if file is None:
        return _hash(f"no {source}")
    content = digests.get(file)
    part = clip.channel if source == "sound" else clip.side
    return content and _hash(f"{source} {content} {span} {part}")


def _hash(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
