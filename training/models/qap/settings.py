"""QAP's settings. Every variant in the paper's Tables 3 to 7 is one of them."""

from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from trimodal.features.settings import setting
from trimodal.training.models.transformer import check_heads
from trimodal.training.settings import Modality, ModelSettings

Measure = Literal["orthogonal", "non-orthogonal", "flatten"]


@dataclass(frozen=True, kw_only=True)
class QapSettings(ModelSettings):
    """QAP on two or three modalities. `inputs` names the amplitudes."""

    phases: dict[Modality, str] = setting(
        {}, "The feature that gives each modality its phase. With none, the whole model is real."
    )
    width: int = setting(64, "Dimension of the Hilbert space.", ge=2)
    layers: int = setting(1, "Layers of each Q-attention.", ge=1)
    max_length: int = setting(100, "Longer clips are averaged down to this many rows.", ge=1)
    heads: int = setting(4, "Heads of the phases' encoders. They must divide `width`.", ge=1)
    phase_layers: int = setting(1, "Layers of each phase's Transformer encoder.", ge=1)
    orders: tuple[str, ...] = setting(
        (),
        "Fusion orders, such as `t-v-a`; a single one is a fixed order. "
        "Default: `t-v-a` and `t-a-v`, or both orders of two modalities.",
    )
    selection: Literal["soft", "hard"] = setting(
        "soft", "Mix the orders by their weights, or keep only the heaviest."
    )
    state: Literal["mixed", "pure"] = setting("mixed", "Density matrices, or state vectors.")
    combine: Literal["complex", "concat"] = setting(
        "complex", "Use `phases` as phases, or join them to the amplitudes in a real state."
    )
    measurement: Measure = setting(
        "orthogonal", "Measure in an orthonormal basis, along any unit vectors, or not at all."
    )
    learn_temperature: bool = setting(
        True, "Multiply attention scores by a learned number, without which they are almost flat."
    )
    scale_probabilities: bool = setting(
        True, "Turn measured probabilities, which lie near 1/width, into `width * p - 1`."
    )
    dropout: float = setting(0.1, "Dropout on inputs, in encoders and in the output.", ge=0, lt=1)
    unitary_learning_rate: float = setting(0.05, "Step of the unitary matrices.", gt=0)

    def __post_init__(self) -> None:
        if len(self.inputs) < 2:
            raise ValueError("qap fuses two or three inputs; for one, use mult, gated or probe")
        if extra := sorted(set(self.phases) - set(self.inputs)):
            raise ValueError(f"phases has {', '.join(extra)}, for which inputs has no amplitude")
        if self.phases:
            check_heads(self.width, self.heads)
        elif self.combine == "concat":
            raise ValueError("combine is concat, but phases names nothing to join")
        allowed = self._all_orders()
        if len(set(self.orders) & set(allowed)) < len(self.orders):
            raise ValueError(
                f"orders is {list(self.orders)}; allowed, each once: {', '.join(allowed)}"
            )

    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*super().features(), *self.phases.values()]))

    def modalities(self) -> dict[Modality, tuple[str, ...]]:
        return {
            modality: (name, self.phases[modality]) if modality in self.phases else (name,)
            for modality, name in self.inputs.items()
        }

    def fusion_orders(self) -> tuple[str, ...]:
        """`orders`, or its default."""
        return self.orders or self._all_orders()[:2]

    def is_complex(self) -> bool:
        """Whether any state has a phase."""
        return bool(self.phases) and self.combine == "complex"

    def _all_orders(self) -> tuple[str, ...]:
        letters = [
            modality[0] for modality in ("text", "video", "audio") if modality in self.inputs
        ]
        return tuple("-".join(order) for order in permutations(letters))
