"""A whole model: one adapter per feature, then a fusion."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from trimodal.features.errors import TrimodalError
from trimodal.features.files import atomic
from trimodal.features.tail import Tail
from trimodal.training.adapter import Adapter
from trimodal.training.batches import Batch
from trimodal.training.fusion import AnyFusion, Output
from trimodal.training.layout import Layout
from trimodal.training.objective import Objective
from trimodal.training.settings import ModelSettings
from trimodal.training.task import Task

TailFactory = Callable[[], Tail]


@dataclass(frozen=True)
class Blueprint:
    """What a network is built from. It pickles, so the factories must too."""

    fusion: type[AnyFusion]
    settings: ModelSettings
    task: Task
    # A fresh tail, with pretrained weights, for each feature whose adapter asks for one.
    tails: Mapping[str, TailFactory] = field(default_factory=dict)


class Network(nn.Module):
    """Its state holds all that was fitted on the training clips, scaling included."""

    def __init__(self, blueprint: Blueprint, layouts: Mapping[str, Layout], seed: int = 0) -> None:
        super().__init__()
        self.settings = settings = blueprint.settings
        self.layouts = dict(layouts)
        self.features = settings.features()
        with torch.random.fork_rng(devices=[]):  # loading a model leaves the caller's draws alone
            tails = {name: make() for name, make in blueprint.tails.items()}
            torch.default_generator.manual_seed(seed)
            self.adapter = {
                name: Adapter(settings.adapter(name), layouts[name], tails.get(name))
                for name in self.features
            }
            widths = {name: adapter.width for name, adapter in self.adapter.items()}
            self.fusion = blueprint.fusion(settings, widths, len(blueprint.task.outputs))
        # Registered by number, since the name of a feature is not always a valid attribute.
        self.adapters = nn.ModuleList(self.adapter.values())
        self.objective = Objective(blueprint.task, settings.train)

    def forward(self, batch: Batch) -> Output:
        """Answer for a batch of prepared rows."""
        output: Output = self.fusion(self.adapt(batch))
        return output

    def adapt(self, batch: Batch) -> Batch:
        """What the fusion takes."""
        return {name: adapter(batch[name]) for name, adapter in self.adapter.items()}

    def save(self, path: Path) -> None:
        """Write the state as safetensors."""
        state = {
            name: _real(tensor).cpu().clone(memory_format=torch.contiguous_format)
            for name, tensor in self.state_dict().items()
        }
        with atomic(path) as scratch:
            # `save_file` would ignore the umask, and hide a full disk in an error of its own.
            scratch.write_bytes(save(state))

    def load(self, path: Path) -> None:
        """Read what `save` wrote."""
        try:
            state = load_file(path)
            for name, tensor in self.state_dict().items():
                if tensor.is_complex():
                    state[name] = torch.view_as_complex(state[name])
            self.load_state_dict(state)
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise TrimodalError(
                f"{path} does not hold this model's weights ({error}). Copy or train it again."
            ) from None


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
