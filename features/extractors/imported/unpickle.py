"""Reading a pickle of plain values and NumPy arrays, without running anything that it names.

NumPy's own constructors trust the types and flags that a pickle gives them, so even they are not
called. Stand-ins collect each array's parts, and `np.frombuffer` views its bytes.
"""

import pickle
import pickletools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError

_PLAIN_TYPE = re.compile(r"[biufSUO]\d{1,7}")


class _Type:
    def __init__(self, code: str, *_: object) -> None:
        if not _PLAIN_TYPE.fullmatch(code):
            raise pickle.UnpicklingError(f"it holds an array of the type {code!r}")
        self.dtype = np.dtype("O" if code[0] == "O" else code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *_: object) -> None:
        self.value: NDArray[Any] = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self.value = _from_buffer(data, kind, shape, "F" if fortran else "C")


def _from_buffer(data: Any, kind: _Type, shape: Any, order: Any, axes: Any = None) -> NDArray[Any]:
    if kind.dtype.hasobject:
        return np.fromiter(map(plain, data), object, len(data)).reshape(shape)
    data = _encode(data) if isinstance(data, str) else data  # as Python 2 wrote bytes
    flat = np.frombuffer(data, kind.dtype)
    return flat.reshape(shape).transpose(axes) if axes else flat.reshape(shape, order=order)


def _scalar(kind: _Type, data: Any) -> object:
    return _from_buffer(data, kind, (), "C").item() if kind.dtype.itemsize else ""


def _encode(text: str = "", *_: object) -> bytes:
    return text.encode("latin-1")


_ALLOWED: dict[str, Callable[..., object]] = {
    "numpy.dtype": _Type,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _encode,
    "__builtin__.bytes": _encode,
    "collections.OrderedDict": dict,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        full = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if full not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which could run code")
        # A new function each time, since a pickle can set attributes on whatever it is given.
        return lambda *parts: _ALLOWED[full](*parts)


def load(path: Path) -> Any:
    """Read the whole pickle. Pass what you take out of it through `plain`."""
    try:
        with path.open("rb") as file:
            # A wrong size or memo index would have a small file take gigabytes to unpickle.
            for opcode, number, position in pickletools.genops(file):
                if opcode.name.endswith("PUT") and int(number or 0) > int(position or 0):
                    raise pickle.UnpicklingError(f"it is damaged at byte {position}")
            file.seek(0)
            return _Unpickler(file, encoding="latin-1").load()
    except MemoryError:
        raise TrimodalError(
            f"{path} is damaged, or too large to be read whole into memory"
        ) from None
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise TrimodalError(
            f"{path} is not a whole pickle of plain Python and NumPy values: {error}"
        ) from None


def plain(value: Any) -> Any:
    """An array in place of its stand-in. Anything else is left as it is."""
    return value.value if isinstance(value, _Array) else value
