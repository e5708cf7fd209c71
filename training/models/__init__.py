"""Every fusion model, by the name that `models.<name>.model` gives."""

from typing import TYPE_CHECKING

from trimodal.features.registry import Registry

if TYPE_CHECKING:
    from trimodal.training.fusion import AnyFusion

MODELS: "Registry[type[AnyFusion]]" = Registry(
    "model",
    "trimodal.models",
    {
        "gated": "trimodal.training.models.gated:Gated",
        "late": "trimodal.training.models.late:Late",
        "mult": "trimodal.training.models.mult:Mult",
        "qap": "trimodal.training.models.qap.model:Qap",
        "probe": "trimodal.training.models.probe:Probe",
    },
)
