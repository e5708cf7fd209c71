"""Every extractor, by the name that `features.<name>.extractor` gives."""

from trimodal.features.extractor import AnyExtractor
from trimodal.features.registry import Registry

EXTRACTORS: Registry[type[AnyExtractor]] = Registry(
    "extractor",
    "trimodal.extractors",
    {
        "imported": f"{__name__}.imported:Imported",
    },
)
