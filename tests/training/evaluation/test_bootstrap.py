from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.training.evaluation.saved import predictions
from tests.training.toy import FOLD, toy_dataset
from trimodal.features.errors import TrimodalError
from trimodal.training.evaluation.bootstrap import compare, intervals
from trimodal.training.evaluation.settings import EvaluateSettings

DATASET = toy_dataset("sentiment")
MANY = EvaluateSettings(resamples=20_000)


def off_by(*errors, dataset=DATASET):
    """Each seed has one error for all four clips of a speaker."""
    values = [dataset.labels + np.repeat(each, 4)[:, None] for each in errors]
    return predictions(dataset, *values).scored("test")


def test_the_interval_of_a_mean_is_students_over_the_speakers():
    errors = np.random.default_rng(0).uniform(1, 2, 30)
    found = intervals(off_by(errors), MANY)
    wanted = stats.ttest_1samp(errors[24:], 0).confidence_interval()
    mae = found.estimates["mae"]
    assert (found.unit, found.units) == ("speaker", 6)
    assert (mae.low, mae.high) == pytest.approx(wanted, abs=0.01)
    by_clip = intervals(off_by(errors), replace(MANY, unit="clip")).estimates["mae"]
    assert by_clip.high - by_clip.low < (mae.high - mae.low) / 2


def test_the_comparison_is_a_paired_test():
    random = np.random.default_rng(1)
    first = random.uniform(1, 5, 30)
    second = first + random.normal(0.1, 0.1, 30)
    found = compare(off_by(first), off_by(second), MANY).estimates["mae"]
    assert found.p == pytest.approx(stats.ttest_rel(first[24:], second[24:]).pvalue, rel=0.1)
    assert found.value == pytest.approx((first - second)[24:].mean())
    assert compare(off_by(first), off_by(first), MANY).estimates["mae"].p == 1


def test_luck_with_seeds_is_not_taken_for_a_difference():
    erratic = off_by(np.full(30, 0.5), np.full(30, 1.6), np.full(30, 0.6))
    assert compare(erratic, off_by(np.ones(30)), MANY).estimates["mae"].p > 0.5


def test_equal_entries_are_rarely_called_different():
    random = np.random.default_rng(2)
    settings = EvaluateSettings(resamples=200)
    tests = [
        compare(*(off_by(random.normal(3, 0.5, 30)) for _ in "ab"), settings) for _ in range(150)
    ]
    assert np.mean([each.estimates["mae"].p < 0.05 for each in tests]) < 0.09


def test_the_unit_is_the_largest_of_which_there_are_enough():
    def unit(wanted="auto", **about):
        rows = off_by(np.ones(30), dataset=replace(DATASET, **about))
        return intervals(rows, EvaluateSettings(unit=wanted)).unit

    assert unit(speakers=["one"] * 120) == "group"
    assert unit(speakers=[""] * 120, groups=[""] * 120) == "clip"
    with pytest.raises(TrimodalError, match="no speaker"):
        unit("speaker", speakers=[""] * 120)


def test_entries_are_compared_on_the_clips_that_both_have():
    whole = off_by(np.arange(30.0))
    part = whole[whole.ids != DATASET.ids[FOLD.test[-1]]]
    assert compare(whole, part, MANY).estimates["mae"].value == 0


def test_a_perfect_score_is_not_taken_for_certain():
    found = intervals(off_by(np.zeros(30)), MANY).estimates["acc7"]
    assert (found.low, found.high) == pytest.approx(stats.binomtest(24, 24).proportion_ci())
