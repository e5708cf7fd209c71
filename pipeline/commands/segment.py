"""`trimodal segment`"""

from pathlib import Path
from typing import Annotated

import typer

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, progress, say


def segment(
    files: Annotated[list[Path], typer.Argument(help="Recordings, with or without a picture.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The manifest: .csv or .tsv.")],
    subtitles: Annotated[
        list[Path] | None,
        typer.Option(help="An SRT or WebVTT file, once per recording. Default: one beside it."),
    ] = None,
    pauses: Annotated[
        bool, typer.Option("--pauses", help="Cut by pauses even where there are subtitles.")
    ] = False,
    pause: Annotated[
        float, typer.Option(min=0.05, max=60, help="Seconds of quiet that end an utterance.")
    ] = 0.4,
    longest: Annotated[
        float, typer.Option(min=1, max=1800, help="Most seconds in an utterance cut by pauses.")
    ] = 20.0,
    channels: Annotated[
        bool, typer.Option("--channels", help="Cut each channel by itself, as a person of its own.")
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(help="The code page of subtitles that are not Unicode.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the manifest.")] = False,
    as_json: Json = False,
) -> None:
    """Cut long recordings into utterances, by subtitles or by pauses, and write a manifest."""
    from trimodal.features.errors import UnreadableError
    from trimodal.features.isolation import Workers
    from trimodal.pipeline.recordings import segmenting
    from trimodal.pipeline.recordings.utterance import Utterance

    recordings = list(dict.fromkeys(file.parent.resolve() / file.name for file in files))
    if output.suffix.lower() not in (".csv", ".tsv"):
        raise typer.BadParameter("the manifest's name must end in .csv or .tsv")
    if subtitles and (len(subtitles) != len(recordings) or pauses or channels):
        raise typer.BadParameter(
            "give --subtitles once per recording, without --pauses or --channels"
        )
    if output.exists() and not force:
        raise TrimodalError(f"{output} exists, and may hold labels. --force replaces it.")
    beside = (None if pauses or channels else segmenting.subtitles_beside(it) for it in recordings)
    cues: list[Path | None] = list(subtitles or beside)
    cutting = segmenting.Cutting(pause, longest, channels)

    def cut(job: tuple[Path, Path | None]) -> list[Utterance]:
        if job[1]:
            return segmenting.by_subtitles(job[0], job[1], encoding)
        return segmenting.by_pauses(job[0], cutting)

    found, failed = {}, []
    jobs = list(zip(recordings, cues, strict=True))
    with Workers(timeout=3600) as workers, progress("Cutting", len(jobs), "files") as advance:
        for (file, used), result in zip(jobs, workers.map(cut, jobs), strict=True):
            advance(1)
            if isinstance(result, UnreadableError):
                failed.append(f"{file.name}: {result}")
            else:
                found[file] = result
                say(f"{file.name}: {len(result)} utterances, by {used.name if used else 'pauses'}")
    if failed:
        raise TrimodalError("\n  ".join(["repair or leave out these recordings:", *failed]))
    if not any(found.values()):
        raise TrimodalError("no speech stands out from the background, so nothing was written")
    segmenting.write_manifest(output, found)
    counts = {str(file): len(utterances) for file, utterances in found.items()}
    if as_json:
        print_json({"manifest": str(output), "clips": sum(counts.values()), "recordings": counts})
    else:
        print(f"{sum(counts.values())} utterances are in {output}.")
