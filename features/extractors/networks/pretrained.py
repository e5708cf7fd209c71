"""Loading weights so that none is left random and no file can run code."""

import argparse
import pickle
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from trimodal.features.errors import TrimodalError

_UNUSED = ("pooler", "masked_spec_embed", "mask_token")  # by any hidden state


class _Attributes:
    """Stands in for a class of another program."""


def load_model(folder: Path, kind: str = "AutoModel") -> Any:
    """Load a folder of transformers' files as its class `kind`, in fp32."""
    import transformers

    with _loading(folder):
        model, report = getattr(transformers, kind).from_pretrained(
            folder,
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
            attn_implementation=None,  # config.json could otherwise name a kernel to download
        )
    missing = [key for key in report["missing_keys"] if not any(part in key for part in _UNUSED)]
    if missing:
        raise TrimodalError(f"{folder} has no weights for {min(missing)}. Choose another model.")
    return model.eval()


def load_tokenizer(folder: Path) -> Any:
    """Load the tokenizer that lies beside a model."""
    from transformers import AutoTokenizer

    with _loading(folder):
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def load_checkpoint(path: Path, inert: Sequence[str] = ()) -> Any:
    """Read safetensors, or a torch file that holds nothing but tensors and plain values.

    Objects of the classes named in `inert` are read as bare attributes.
    """
    allowed: list[Any] = [argparse.Namespace, *((_Attributes, name) for name in inert)]
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        with torch.serialization.safe_globals(allowed):
            return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, SafetensorError) as error:
        raise TrimodalError(
            f"{path} is damaged, or holds more than tensors and plain values, and is not loaded. "
            "Get it again from its makers."
        ) from error


def fill(module: nn.Module, state: Mapping[str, Tensor], path: Path, prefix: str = "") -> None:
    """Give every parameter of `module` its value from the keys of `state` under `prefix`."""
    own = {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
    try:
        missing = module.load_state_dict(own, strict=False).missing_keys
    except RuntimeError as error:
        raise TrimodalError(f"{path} holds another network: {error}") from error
    if missing:
        raise TrimodalError(f"{path} holds another network: it has no {prefix}{missing[0]}")


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back transformers' reports and bars, which are about heads that we never use."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(level)
            if bars:
                logging.enable_progress_bar()


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        with quiet():
            yield
    except (OSError, ValueError, RuntimeError, pickle.UnpicklingError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise TrimodalError(f"the model in {folder} cannot be loaded: {reason}") from error
