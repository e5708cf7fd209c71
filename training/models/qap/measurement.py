"""Measurement, and the network that reads its probabilities (equations 16, 18 and 19)."""

from torch import Tensor, nn
from torch.nn import functional as F

from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.models.qap.states import Dense
from trimodal.training.models.qap.unitary import Matrices, Unitaries


class Measurement(nn.Module):
    """Maps the state at each position to `outputs` numbers."""

    def __init__(self, settings: QapSettings, outputs: int) -> None:
        super().__init__()
        width = settings.width
        self.scaled = settings.scale_probabilities
        kind = {"orthogonal": Unitaries, "non-orthogonal": Matrices}.get(settings.measurement)
        self.basis = None if kind is None else kind(1, width, settings.is_complex())
        self.network = nn.Sequential(
            nn.Linear(width**2 if kind is None else width, width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(width, outputs),
        )

    def forward(self, state: Dense) -> Tensor:
        width = state.packed.shape[-1]
        if self.basis is None:
            seen = state.packed.flatten(2) * (width if self.scaled else 1)
        else:
            seen = self.probabilities(state)
            seen = width * seen - 1 if self.scaled else seen
        return self.network(seen)  # type: ignore[no-any-return]

    def probabilities(self, state: Dense) -> Tensor:
        """tr(rho |m><m|) for each eigenstate m, (clips, positions, width)."""
        assert self.basis is not None
        eigenstates: Tensor = self.basis()[0]  # one per column
        if not isinstance(self.basis, Unitaries):
            eigenstates = F.normalize(eigenstates, dim=0)
        # With R packed and m = a + ib, the trace is aᵀ R (a - b) + bᵀ R (a + b).
        a, b = eigenstates.real, eigenstates.imag
        return (a * (state.packed @ (a - b)) + b * (state.packed @ (a + b))).sum(2)
