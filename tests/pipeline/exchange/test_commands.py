import json
import pickle

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.pipeline.corpora import miniatures
from tests.pipeline.studies import Lab, features_of
from trimodal.pipeline import scaffold

PARAMS = """# my notes
corpus: {{path: ../corpus, format: {layout}}}
task: {{kind: sentiment}}
split:
  folds: null  # for now
"""


def study_of(root, layout):
    lab = Lab.at(root, root / "prefect")
    miniatures.BUILDERS[layout](root / "corpus")
    scaffold.create(root / "study", PARAMS.format(layout=layout), demo=False)
    return lab, root / "study"


def store(lab, *words, **options):
    return lab.run("trimodal", "store", *words, cwd=lab.root / "study", **options)


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    """A study of the three fields of an MMSA pickle, and that pickle."""
    lab, study = study_of(tmp_path_factory.mktemp("mmsa"), "mmsa")
    store(lab, "import", "../corpus/unaligned_50.pkl", "--name", "old")
    assert "All are in the store." in lab.extract(study)
    return lab, study, pickle.loads((lab.root / "corpus/unaligned_50.pkl").read_bytes())


def test_import_fills_the_store_and_accounts_for_what_did_not_fit(tmp_path):
    lab, study = study_of(tmp_path, "mosi")
    file = tmp_path / "corpus/CMU_MOSI_COVAREP.csd"
    with h5py.File(file, "a") as csd:
        csd["features/data"].move("c7UH_rxdZv4", "stranger")
    [account] = json.loads(store(lab, "import", file, "--columns", "1,7", "--json").stdout)
    assert (account["feature"], account["width"]) == ("cmu_mosi_covarep", 2)
    assert (account["clips"], account["rows"]) == (18, 18 * 80 - 3)
    assert account["unmatched_clips"] == [f"c7UH_rxdZv4_{n}" for n in range(1, 7)]
    assert account["unmatched_entries"] == ["stranger"]
    assert account["empty"] == {"no imported rows in its span": ["2WGyTLYerpo_44"]}
    assert account["not_finite_values"] == {"7": 3}
    params = (study / "params.yaml").read_text()
    assert params.startswith(PARAMS.format(layout="mosi"))
    assert "file: ../corpus/CMU_MOSI_COVAREP.csd\n    columns: [1, 7]" in params

    again = store(lab, "import", file).stdout
    assert "3 values are not finite (3 in column 7), in 3 rows of 3 clips" in again
    assert (study / "params.yaml").read_text() == params
    assert "another feature named" in store(lab, "import", file, "--columns", "2", status=1).stderr
    assert "All are in the store." in lab.extract(study)
    assert len(features_of(study)["cmu_mosi_covarep"]) == 25


def test_a_file_of_another_corpus_changes_nothing(extracted):
    lab, study, _ = extracted
    params = (study / "params.yaml").read_text()
    file = miniatures.write_csd(lab.root / "other.csd", {"x": ([[0, 1]], [[1.0]])})
    assert "no clip of the corpus is in" in store(lab, "import", file, status=1).stderr
    assert (study / "params.yaml").read_text() == params


def test_export_to_numpy(extracted):
    lab, study, original = extracted
    store(lab, "export", "out.npz", "--feature", "old_audio")
    saved, test = np.load(study / "out.npz"), original["test"]
    at = saved["id"].tolist().index("c7UH_rxdZv4_3")
    first, last = saved["old_audio/offsets"][at : at + 2]
    assert_allclose(saved["old_audio/values"][first:last], test["audio"][2, :4], rtol=1e-6)
    assert saved["old_audio/spans"].shape == (len(saved["old_audio/values"]), 2)
    assert (saved["split"][at], saved["label"][at]) == ("test", test["regression_labels"][2])
    assert "--force" in store(lab, "export", "out.npz", status=1).stderr


def test_export_to_mmsa_gives_back_what_was_imported(extracted):
    lab, study, original = extracted
    store(lab, "export", "out.pkl", "--audio", "old_audio", "--vision", "old_vision")
    data = (study / "out.pkl").read_bytes()
    assert b"numpy._core" not in data  # which NumPy 1 lacks
    for name, split in pickle.loads(data).items():
        before = original[name]
        assert (split["id"], split["audio_lengths"]) == (before["id"], before["audio_lengths"])
        assert_array_equal(split["raw_text"], before["raw_text"])
        assert_allclose(split["vision"], before["vision"][:, :7], rtol=1e-6)
        assert_allclose(split["regression_labels"], before["regression_labels"], rtol=1e-6)
    [account] = json.loads(store(lab, "import", "out.pkl", "--field", "audio", "--json").stdout)
    assert account["rows"] == 4 * sum(range(2, 8))


def test_a_shorter_length_averages_and_cuts_nothing_off(extracted):
    lab, study, original = extracted
    store(lab, "export", "short.pkl", "--audio", "old_audio", "--length", "2")
    split = pickle.loads((study / "short.pkl").read_bytes())["test"]
    four_rows = original["test"]["audio"][2, :4]
    assert_allclose(split["audio"][2], four_rows.reshape(2, 2, 5).mean(axis=1), atol=1e-6)
    assert split["audio_lengths"] == [2] * 6
