from itertools import chain

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.layers import windows
from trimodal.features.extractors.networks.batches import Batcher


def test_a_batch_is_halved_until_it_fits_and_stays_so():
    tried = []

    def run(batch):
        tried.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return [-number for number in batch]

    assert Batcher("cpu", 80, None).map(run, range(8), [10] * 8) == [-n for n in range(8)]
    assert tried == [8, 4, 2, 2, 2, 2]


def test_one_input_that_does_not_fit_is_an_error():
    def run(batch):
        raise torch.OutOfMemoryError

    with pytest.raises(TrimodalError, match="too little free memory"):
        Batcher("cpu", 80, None).map(run, range(4), [10] * 4)


@given(st.lists(st.integers(1, 50)), st.none() | st.integers(1, 5))
def test_batches_keep_to_their_limits_and_results_to_their_order(sizes, most):
    def run(batch):
        assert len(batch) == 1 or len(batch) * max(batch) <= 40
        assert len(batch) <= (most or 40)
        return batch

    assert Batcher("cpu", 40, most).map(run, sizes, sizes) == sizes


@given(st.integers(0, 400), st.integers(10, 60), st.integers(1, 10))
def test_windows_cover_every_row_once(rows, most, step):
    cuts = windows(rows, most, step)
    assert list(chain.from_iterable(range(*cut) for cut in cuts)) == list(range(rows))
    assert all(0 < last - first <= most and first % step == 0 for first, last in cuts)
