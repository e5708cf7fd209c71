"""An adapter as a whole: its preparation, its batches and its module."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from tests.training.toy import FOLD, blueprint, rows, toy_dataset, with_rows
from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.tail import Tail
from trimodal.training import column
from trimodal.training.adapter import Adapter
from trimodal.training.batches import Batches
from trimodal.training.column import Column
from trimodal.training.dataset import Clips
from trimodal.training.preparation import prepare
from trimodal.training.settings import AdapterSettings

CPU = torch.device("cpu")
DATASET = toy_dataset()


class Unchanged(Tail):
    width = 4

    def forward(self, values, mask):
        return values


def adapted(settings, dataset=DATASET, name="sound", tail=None):
    train = Column(name, dataset.clips(FOLD.train), settings, CPU)
    test = Column(name, dataset.clips(FOLD.test), settings, CPU, train.layout)
    adapter = Adapter(settings, train.layout, tail)
    adapter.fit(train.moments)
    return adapter(test.batch(np.arange(len(FOLD.test))))


def stacked(chosen):
    return np.vstack([DATASET.features["sound"][index].values for index in chosen])


def numbers(values, speakers=None, groups=None, positions=None):
    count = len(values)
    feature = [Rows.empty("none") if each is None else rows([[each]]) for each in values]
    blank = [""] * count
    ids = list("abcdefg"[:count])
    return Clips(
        ids, {"x": feature}, speakers or blank, groups or blank, positions or [None] * count
    )


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("maxabs", MaxAbsScaler)]
)
def test_scaling_is_fitted_on_the_real_rows_of_the_training_clips(scale, scaler, monkeypatch):
    monkeypatch.setattr(column, "BLOCK_BYTES", 500)
    values, mask, _ = adapted(AdapterSettings(scale=scale))
    wanted = scaler().fit(stacked(FOLD.train)).transform(stacked(FOLD.test))
    np.testing.assert_allclose(values[mask], wanted, atol=1e-5)
    assert not values[~mask].any()


def test_norm_is_a_layer_norm_of_each_row_and_layer():
    clips = with_rows(DATASET, "words", {1: Rows.empty("no words")}).clips(FOLD.train)
    prepared = prepare("words", clips, AdapterSettings(norm=True))
    wanted = torch.layer_norm(torch.from_numpy(clips.features["words"][0].values), (3,))
    np.testing.assert_allclose(prepared[0].values, wanted, atol=1e-4)
    assert not len(prepared[1])


@pytest.mark.parametrize("pool", ["mean", "attention"])
def test_pooling_is_the_same_beforehand_and_after_a_tail(pool):
    dataset = with_rows(DATASET, "sound", {96: Rows.empty("no sound")})
    settings = AdapterSettings(pool=pool, scale="none")
    before = adapted(settings, dataset)
    torch.testing.assert_close(
        before, adapted(replace(settings, tail=1), dataset, tail=Unchanged())
    )
    clip = DATASET.features["sound"][97].values
    wanted = clip.mean(0).tolist()
    assert before.values[1, 0].tolist() == pytest.approx(wanted, abs=1e-6)
    assert before.mask[:2, 0].tolist() == [False, True]
    assert before.spans[1, 0].tolist() == [0, len(clip)]


def test_layers_are_picked_or_mixed():
    clip = DATASET.features["words"][96].values
    for layer, wanted in ((1, clip[:, 1]), (None, clip.mean(1))):
        values = adapted(AdapterSettings(layer=layer, scale="none"), name="words").values
        np.testing.assert_allclose(values[0, : len(clip)].detach(), wanted, rtol=1e-5)


def test_each_speaker_is_standardised_by_their_own_clips():
    settings = AdapterSettings(center="speaker")
    prepared = prepare("x", numbers([1, 50, 3, 70], speakers=list("abab")), settings)
    assert [each.values.item() for each in prepared] == pytest.approx([-1, -1, 1, 1])
    with pytest.raises(TrimodalError, match="clip c has no other of b"):
        prepare("x", numbers([1, 2, 3], speakers=list("aab")), settings)


def test_context_follows_positions_within_a_group():
    clips = numbers(
        [30, 10, 7, 40, None, 20, 5], groups=[*"vvwvvv", ""], positions=[3, 1, 2, 5, 4, 2, 6]
    )

    def context(**settings):
        prepared = prepare("x", clips, AdapterSettings(context_share=0.5, **settings))
        return [each.values[0, 0] if len(each) else None for each in prepared]

    assert context(context=2) == [22.5, 10, 7, 35, None, 15, 5]
    assert context(context=1, lookahead=1) == [25, 15, 7, 40, None, 20, 5]


def test_context_never_crosses_a_split():
    dataset = replace(DATASET, groups=["one video"] * 120, positions=list(range(120)))
    settings = AdapterSettings(context=3, lookahead=3)
    changed = with_rows(dataset, "sound", dict.fromkeys(FOLD.valid, rows([[1e3] * 4])))
    torch.testing.assert_close(adapted(settings, dataset), adapted(settings, changed))


def test_an_epoch_has_every_clip_once_in_batches_of_like_length():
    batches = Batches(DATASET.clips(np.arange(120)), blueprint().settings, CPU)
    epoch = batches.shuffled(np.arange(113), 16, np.random.default_rng(0))
    assert sorted(np.concatenate(epoch)) == list(range(113))
    assert {len(each) for each in epoch} == {14, 15}
    padded = sum(len(each) * batches.lengths[each].max() for each in epoch)
    assert padded < 1.15 * batches.lengths[:113].sum()
