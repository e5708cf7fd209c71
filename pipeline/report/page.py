"""`report.html`."""

from html import escape

from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.table import results_table
from trimodal.pipeline.study import Study


def page(study: Study, board: Leaderboard) -> str:
    """One file that works offline."""
    del study
    return f"<meta charset=utf-8><pre>{escape(results_table(board, board.split).markdown())}</pre>"
