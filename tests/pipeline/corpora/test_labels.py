from math import nan

import pytest
from numpy.testing import assert_array_equal

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.labels import encode_labels, guess_kind
from trimodal.pipeline.corpora.settings import TaskSettings


def table(header, *rows):
    return f"id;text;{header}\n" + "".join(f"c{i};x;{row}\n" for i, row in enumerate(rows))


@pytest.mark.parametrize(
    ("content", "task", "names", "values"),
    [
        (
            table("label", "Sad", "SAD.", " Sad", "None", "", "NA"),
            {"kind": "multiclass"},
            ("None", "Sad"),
            [[1], [1], [1], [0], [nan], [nan]],
        ),
        (
            table("label", "10", "2.0", "2", "-1"),
            {"kind": "multiclass"},
            ("-1", "2", "10"),
            [[2], [1], [1], [0]],
        ),
        (
            table("emotion", "low", "HIGH"),
            {"kind": "multiclass", "classes": ("low", "mid", "high")},
            ("low", "mid", "high"),
            [[0], [2]],
        ),
        (
            table("label", "sad", "Glad | sad", "glad", ""),
            {"kind": "multilabel"},
            ("glad", "sad"),
            [[0, 1], [1, 1], [1, 0], [nan, nan]],
        ),
        (
            table("label_glad;label_sad;age", "0,33;0;40", "Yes;FALSE;50", ";1;60"),
            {"kind": "multilabel"},
            ("glad", "sad"),
            [[1, 0], [1, 0], [nan, 1]],
        ),
        (
            table("label;Valence;arousal", "sad;1,250;-2e-1", "glad;n/a;3"),
            {"kind": "regression", "columns": ("arousal", "VALENCE")},
            ("arousal", "valence"),
            [[-0.2, 1.25], [3, nan]],
        ),
    ],
)
def test_labels_become_numbers(read, content, task, names, values):
    found, labels = encode_labels(read(content), TaskSettings(**task))
    assert found.names == names
    assert_array_equal(labels, values)


@pytest.mark.parametrize(
    ("content", "task", "cause"),
    [
        (table("label", "1", "good"), {"kind": "sentiment"}, "clip c1: label 'good' is not a num"),
        (table("label", "a", "c"), {"kind": "multiclass", "classes": ("a", "b")}, "c1: label 'c'"),
        (table("label", "a", "A"), {"kind": "multiclass"}, "needs 2 to"),
        (table("label", "", ""), {"kind": "multiclass"}, "no clip has a value"),
        (table("mood", "a", "b"), {"kind": "multiclass"}, "task.columns; it has: mood"),
        (table("label", "1"), {"kind": "regression", "columns": ("v",)}, "no label column 'v'"),
        (table("a;b", "1;0"), {"kind": "multiclass"}, "one label column"),
        (table("label_a;label_b", "1;-1"), {"kind": "multilabel"}, "c0: label_b '-1' is negative"),
    ],
)
def test_wrong_labels_are_named(read, content, task, cause):
    with pytest.raises(TrimodalError, match=cause):
        encode_labels(read(content), TaskSettings(**task))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (table("label", "sad", "glad"), "multiclass"),
        (table("label", "sad|glad", "glad"), "multilabel"),
        (table("sad;glad", "1;0", "1;1"), "multilabel"),
        (table("label", "1,5", "2", "NA"), "regression"),
        (table("label", "1.5", "2.5", "2..5"), "regression"),
        (table("label", "1", "2.0", "3"), None),
        (table("label", "(1.5)", "2.5-", "1.5"), None),
        (table("label", "", ""), None),
    ],
)
def test_the_kind_is_guessed_only_where_the_labels_show_it(read, content, kind):
    assert guess_kind(read(content)) == kind
