import pytest

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.results.foreign import read_predictions


@pytest.fixture
def scores(tmp_path):
    def scores(text, kind, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        found = read_predictions(tmp_path / "table.csv", kind).spread()
        return {metric: each.mean for metric, each in found.items()}

    return scores


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("label,prediction\n1.5,1\n-1,0.25\n", "utf-8"),
        ("My run\r\n\r\nLabel;Prediction\r\n1,5;1\r\n\N{MINUS SIGN}1;0,25\r\n;\r\n", "utf-8-sig"),
        ("prediction\tlabel\n1\t1.5\n.25\t-1\n3\tNA\n", "utf-16"),
        ("label,prediction,split\n1.5,1,test\n-1,0.25,Test\n0,3,dev\n", "utf-8"),
    ],
)
def test_a_table_is_read_as_people_save_it(text, encoding, scores):
    assert scores(text, "sentiment", encoding)["mae"] == 0.875


def test_classes_match_whatever_their_spelling(scores):
    text = "label,prediction\nSad,sad \n1,1.0\nsad,happy\n,sad\n1,1\n"
    assert scores(text, "multiclass")["accuracy"] == 0.75


def test_listed_classes_equal_a_pair_of_columns_each(scores):
    listed = scores("label,prediction\na|b,a\n,b\nb,b\nNA,a\n", "multilabel")
    text = "label_a,label_b,prediction_a,prediction_b\n1,0.3,1,0\n0,0,0,1\nno,yes,0,TRUE\n,,1,0\n"
    assert listed["f1"] == 0.75
    assert listed == pytest.approx(scores(text, "multilabel"), nan_ok=True)


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("label,guess\n1,1\n", "regression", "one column named prediction, but has: 'label'"),
        ("label,prediction,label\n1,1,2\n", "regression", "one column named label"),
        ("label,prediction\n1,1\n2,\n", "regression", "line 3: there is a label, but no pred"),
        ("label,prediction\n1,inf\n", "sentiment", "line 2: prediction 'inf' is not a number"),
        ("label,prediction\n1,5,1\n", "regression", "line 2: it has more cells"),
        (
            "label,prediction,split\n1,1,test\n1,2,test.\n",
            "regression",
            "line 3: the split 'test.'",
        ),
        ("id,label,prediction\na,1,1\nTotal,1,1\n", "regression", "line 3: 'Total' looks like"),
        ("label,prediction\n", "regression", "no row with a label"),
        ("label,prediction\n", "multiclass", "no row with a label"),
        ("label,prediction\nsad,0\nhappy,1\n", "multiclass", "not the same classes"),
        ("label,prediction\n0,0.2\n1,1\n", "multiclass", "not the same classes"),
        ("label_a,prediction_a\n1,0.7\n", "multilabel", "not 0 or 1"),
        ("label_a,label_b,prediction_a\n1,0,1\n", "multilabel", "named prediction_b"),
        ('label,prediction\n"[0, 1]","[1, 0]"\n', "multilabel", "names no classes"),
        ("label,prediction,split\n1,1,train\n1,1,val\n", "regression", "--split from: train, val"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, kind, message, scores):
    with pytest.raises(TrimodalError, match=message):
        scores(text, kind)


def test_left_out_rows_and_stray_classes_are_pointed_out(tmp_path):
    (tmp_path / "table.csv").write_text("label,prediction\nsad,sadness\nsad,sad\n,sad\n")
    doubts = read_predictions(tmp_path / "table.csv", "multiclass").doubts()
    assert [doubt.split(": ")[1] for doubt in doubts] == ["1", "sadness"]
