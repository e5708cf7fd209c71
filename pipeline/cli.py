"""The `trimodal` command."""

import atexit
import errno
import gc
import sys
from pkgutil import resolve_name
from typing import Annotated

import typer

from trimodal import __version__
from trimodal.features.errors import TrimodalError

# The words of each command, and its function in pipeline/commands.
COMMANDS = {
    "init": "init:init",
    "check": "check:check",
    "segment": "segment:segment",
    "train": "train:train",
    "tune": "tune:tune",
    "table": "table:table",
    "compare": "compare:compare",
    "score": "score:score",
    "predict": "predict:predict",
    "extract": "extract:extract",
    "doctor": "doctor:doctor",
    "ui": "ui:ui",
    "store ls": "store:ls",
    "store verify": "store:verify",
    "store gc": "store:gc",
    "store forget": "store:forget",
    "store import": "store_import:store_import",
    "store export": "store_export:store_export",
    "stage": "stage:stage",
}

_DISK_FIXES = {
    errno.ENOSPC: "The disk is full. Make room, and run the same command again.",
    errno.EDQUOT: "Your disk quota is used up. Make room, and run the same command again.",
    errno.EFBIG: "The file is larger than this disk or your limits allow.",
    errno.EROFS: "The disk is read-only. TRIMODAL_STORE chooses where features are stored.",
    errno.EACCES: "You lack permission there. TRIMODAL_STORE chooses where features are stored.",
}


def build(first_word: str | None = None) -> typer.Typer:
    """The application. Given the word that was typed, it imports that command alone."""
    app, store = _group(), _group()
    app.callback()(_options)
    wanted = {words: it for words, it in COMMANDS.items() if words.split()[0] == first_word}
    for words, target in (wanted or COMMANDS).items():
        *group, name = words.split()
        function = resolve_name(f"trimodal.pipeline.commands.{target}")
        (store if group else app).command(name, hidden=name == "stage")(function)
    app.add_typer(store, name="store", help="Look after the feature store.")
    return app


def main() -> None:
    """Run a command. A mistake of the user's, or a fault of the disk, gets one message."""
    # Importing torch or Prefect makes a million lasting objects. Searching them for cycles, again
    # and again and once more on exit, would add a third to each start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        build(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="trimodal")
    except TrimodalError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. {_DISK_FIXES.get(error.errno or 0, '')}".rstrip())


def _group() -> typer.Typer:
    return typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Emotion and sentiment recognition from video, sound and text. Start with `init`."""
