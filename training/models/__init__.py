"""Every fusion model, by the name that `models.<name>.model` gives."""

from typing import TYPE_CHECKING

from trimodal.features.registry import Registry

if TYPE_CHECKING:
    from trimodal.training.fusion import AnyFusion

MODELS: "Registry[type[AnyFusion]]" = Registry(
    "model",
    "trimodal.models",
    {
        "probe": "trimodal.training.models.probe:Probe",
    },
)
