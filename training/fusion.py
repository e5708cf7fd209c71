"""What every fusion model provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn

from trimodal.training.padded import Padded
from trimodal.training.settings import ModelSettings

S = TypeVar("S", bound=ModelSettings)


@dataclass(frozen=True)
class Output:
    """A fusion's answer for a batch."""

    logits: Tensor  # (clips, outputs); the values themselves for a numeric task
    # One number per clip under each name, saved as a column of predictions.csv.
    explanations: Mapping[str, Tensor] = field(default_factory=dict)
    # Further (clips, outputs) answers, each trained on the labels too, by the weight of its loss.
    auxiliary: tuple[tuple[float, Tensor], ...] = ()


class Fusion(nn.Module, Generic[S]):
    """Maps adapted features to outputs. A clip's output never depends on the rest of its batch."""

    settings_type: ClassVar[type[ModelSettings]]

    def __init__(self, settings: S, widths: Mapping[str, int], outputs: int) -> None:
        """`widths` gives the row width of each of `settings.features()`, after its adapter."""
        super().__init__()
        del widths, outputs
        self.settings = settings

    def forward(self, features: Mapping[str, Padded]) -> Output:
        """Take one `Padded` for each of `settings.features()`. Any may be empty for a clip."""
        raise NotImplementedError

    def optimizers(self) -> list[torch.optim.Optimizer]:
        """Optimisers for parameters that Adam must leave alone. The trainer takes the others."""
        return []

    def calibrate(self, output: Output, loss: Callable[[Tensor], Tensor]) -> Output:
        """Fit whatever training clips cannot judge, such as how far each modality generalises.

        The trainer calls this before it scores a checkpoint, with the output for all validation
        clips and their loss as a function of the logits. It returns what `forward` now gives them.
        """
        del loss
        return output


AnyFusion = Fusion[Any]
