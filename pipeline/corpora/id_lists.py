"""A split that is given as lists of clip ids, such as that of Dai et al. for IEMOCAP and MOSEI."""

import re
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.manifest import Manifest, Split
from trimodal.pipeline.corpora.reading import present
from trimodal.pipeline.corpora.tables import read_text
from trimodal.pipeline.messages import some
from trimodal.pipeline.terminal import say


def listed_splits(manifest: Manifest, folder: str) -> list[Split | None]:
    """Each clip's split. Ids that the corpus lacks are reported."""
    ids = {entry.clip.id for entry in manifest.entries}
    splits: dict[str, Split] = {}
    for split, file in _lists(present(folder, "split.lists")).items():
        listed = [name for line in read_text(file).splitlines() if (name := line.strip())]
        absent = [name for name in listed if name not in ids]
        if len(absent) == len(listed):
            raise TrimodalError(
                f"no id in {file} is a clip of the corpus. It lists {some(listed, 2) or 'none'}; "
                f"the corpus has {some(sorted(ids), 2)}."
            )
        if absent:
            count = f"{len(absent)} of {len(listed)}"
            say(f"{file.name}: {count} ids are not in the corpus: {some(absent)}")
        for name in listed:
            if splits.setdefault(name, split) != split:
                raise TrimodalError(f"{folder} lists {name} for both {splits[name]} and {split}")
    return [splits.get(entry.clip.id) for entry in manifest.entries]


def _lists(folder: Path) -> dict[Split, Path]:
    found: dict[Split, Path] = {}
    for file in sorted(folder.glob("[!.]*")):
        words = re.findall("[a-z]+", file.stem.lower())
        for split in {cells.SPLIT_NAMES[word] for word in words if word in cells.SPLIT_NAMES}:
            if found.setdefault(split, file) != file:
                raise TrimodalError(f"{found[split]} and {file.name} are both lists for {split}")
    if "train" not in found:
        raise TrimodalError(
            f"split.lists must be a folder with files such as train.txt, valid.txt and test.txt, "
            f"but {folder} has no list for train"
        )
    return found
