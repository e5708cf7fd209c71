"""`report`: compare a study's entries, for programs and for people."""

from trimodal.features.files import write_text
from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.page import page
from trimodal.pipeline.report.standings import print_results
from trimodal.pipeline.report.summary import summary
from trimodal.pipeline.results.documents import write_json
from trimodal.pipeline.study import Study


def run(study: Study) -> None:
    """Write `summary.json` and `report.html`, and print the table of results."""
    results = study.root / "results"
    if not study.params.model_kinds:
        nothing = "params.yaml has no models, so there is nothing to compare."
        write_json(results / "summary.json", {"best": None, "entries": {}})
        write_text(results / "report.html", f"<!doctype html>\n<p>{nothing}</p>\n")
        print(nothing)
        return
    board = Leaderboard.read(study)
    write_json(results / "summary.json", summary(board))
    write_text(results / "report.html", page(study, board))
    print_results(board, board.split)
    if recordings := board.by_recording():
        print()
        print_results(recordings, board.split)
