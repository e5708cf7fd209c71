"""The whole model: states, fusion in each order, the choice among orders, and recognition."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from trimodal.features.linear import accelerate
from trimodal.training.fusion import Fusion, Output
from trimodal.training.models.qap.attention import QAttention
from trimodal.training.models.qap.measurement import Measurement
from trimodal.training.models.qap.representation import Representation
from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.models.qap.states import Dense, Factored, Pure, State
from trimodal.training.models.qap.unitary import Cayley, Unitaries
from trimodal.training.padded import Padded


class Qap(Fusion[QapSettings]):
    """Its explanations are the weights of the orders, as `order_t-v-a` and so on."""

    settings_type = QapSettings

    def __init__(self, settings: QapSettings, widths: Mapping[str, int], outputs: int) -> None:
        super().__init__(settings, widths, outputs)
        self.orders = settings.fusion_orders()
        self.representations = nn.ModuleDict()
        for modality in sorted(settings.inputs):
            phase = widths[settings.phases[modality]] if modality in settings.phases else None
            amplitude = widths[settings.inputs[modality]]
            self.representations[modality] = Representation(settings, amplitude, phase)
        # One Q-attention for each beginning of an order ("t-v", then "t-v-a").
        beginnings = dict.fromkeys(name for order in self.orders for name in (order[:3], order))
        self.attentions = nn.ModuleDict({name: QAttention(settings) for name in beginnings})
        self.selector = Measurement(settings, 1) if len(self.orders) > 1 else None
        self.recogniser = Measurement(settings, outputs)
        accelerate(self.representations)

    def forward(self, features: Mapping[str, Padded]) -> Output:
        kets, masks = self.represent(features)
        device = next(iter(kets.values())).device
        with torch.autocast(device.type, enabled=False):  # probabilities near 1/d need fp32
            fused = self.fuse(kets, masks)
            each = Dense(torch.cat([state.dense().packed for state in fused], dim=1))
            weights = self._select(each)
            if self.settings.state == "pure":
                vectors = [state.kets for state in fused if isinstance(state, Pure)]
                final = Pure(torch.cat(vectors, dim=1)).pool(weights).dense()
            else:
                final = each.pool(weights)  # (17)
            logits = self.recogniser(final)[:, 0]  # (18), (19)
        names = (f"order_{order}" for order in self.orders)
        return Output(logits, dict(zip(names, weights.detach().unbind(1), strict=True)))

    def represent(
        self, features: Mapping[str, Padded]
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Each modality's kets and their mask, by its letter."""
        kets, masks = {}, {}
        for modality, name in self.settings.inputs.items():
            phase = self.settings.phases.get(modality)
            kets[modality[0]], masks[modality[0]] = self.representations[modality](
                features[name], None if phase is None else features[phase]
            )
        return kets, masks

    def fuse(self, kets: Mapping[str, Tensor], masks: Mapping[str, Tensor]) -> list[State]:
        """For each order, its fused state (14, 15), averaged over the real positions."""
        pure = self.settings.state == "pure"
        states: dict[str, State] = {
            letter: Pure(value) if pure else Factored.of(value) for letter, value in kets.items()
        }
        for name, attention in self.attentions.items():
            basis, added = name[:-2], name[-1]
            pooling = None
            if name in self.orders:
                real = masks[added].to(kets[added].dtype.to_real())
                pooling = real / real.sum(1, keepdim=True)
            states[name] = attention(states[basis], masks[basis[-1]], states[added], pooling)
        return [states[order] for order in self.orders]

    def optimizers(self) -> list[torch.optim.Optimizer]:
        weights = [module.weight for module in self.modules() if isinstance(module, Unitaries)]
        return [Cayley(weights, self.settings.unitary_learning_rate)]

    def _select(self, each: Dense) -> Tensor:
        """(clips, orders) weights, from one state per order."""
        if self.selector is None:
            return each.packed.new_ones(len(each.packed), 1)
        soft: Tensor = self.selector(each)[..., 0].softmax(dim=1)  # (16)
        if self.settings.selection == "soft":
            return soft
        hard = torch.zeros_like(soft).scatter(1, soft.argmax(dim=1, keepdim=True), 1.0)
        return hard + (soft - soft.detach())  # the choice has no gradient, so borrow the soft one's
