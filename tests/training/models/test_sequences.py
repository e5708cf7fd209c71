import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.training.models.batches import padded
from trimodal.training.models.sequences import pool_onto, shorten
from trimodal.training.padded import Padded


@given(st.lists(st.integers(0, 30), min_size=1, max_size=4), st.integers(1, 12))
def test_shortening_averages_even_runs_of_rows_and_loses_none(lengths, limit):
    rows = padded(lengths, 2)
    short = shorten(rows, limit)
    assert short.mask.sum(1).tolist() == [min(length, limit) for length in lengths]
    assert not short.values[~short.mask].any()
    for clip, length in enumerate(lengths):
        edges = (short.spans[clip, short.mask[clip]] * length).round().long().tolist()
        assert [row for start, end in edges for row in range(start, end)] == list(range(length))
        for (start, end), row in zip(edges, short.values[clip], strict=False):
            assert abs(end - start - max(length / limit, 1)) < 1
            torch.testing.assert_close(row, rows.values[clip, start:end].mean(0))


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((0, 1), 10),  # a subword takes its word
        ((1, 5), 15),  # one unit of each of two rows
        ((0, 5), 40 / 3),
        ((5, 5), 20),  # an instant
        ((2.1, 2.5), 10),  # a gap
        ((9, 10), 20),  # past the end, where the padding's span is no nearer
    ],
)
def test_rows_are_pooled_by_overlap_or_else_the_nearest_is_taken(span, expected):
    rows = Padded(
        torch.tensor([[[10.0], [20], [99]]] * 2),
        torch.tensor([[True, True, False], [False] * 3]),
        torch.tensor([[[0.0, 2], [4, 6], [0, 10]]] * 2),
    )
    pooled = pool_onto(rows, torch.tensor([[span]] * 2, dtype=torch.float32))
    assert pooled.flatten().tolist() == pytest.approx([expected, 0])
