import copy

import pytest

from tests.pipeline.studies import TOYS
from trimodal.features.errors import TrimodalError
from trimodal.pipeline import presets
from trimodal.pipeline.params import Params, parse_yaml
from trimodal.training.task import Task

CHECKOUT = TOYS.parents[1]


def checked(*changes, preset="demo", options=()):
    raw = presets.load(preset, options)
    presets.merge(raw, {"corpus": {"path": "clips.csv"}})
    raw.setdefault("task", {"kind": "multiclass"})
    for change in changes:
        presets.merge(raw, presets.assignment(change))
    params = Params(copy.deepcopy(raw))
    params.check_models(Task(params.task.kind, ("a", "b")))
    return params


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("model.qap.layers=2", "model is not a section. Did you mean models?"),
        ("models.qap.layer=2", "models.qap.layer is not a setting. Did you mean layers? Allowed: "),
        ("models.qap.train.learning_rate=1", "models.qap.train.learning_rate is not a setting"),
        ("models.qap.adapters.albert.pol=mean", "albert.pol is not a setting. Did you mean pool?"),
        ("models.qap.layers=0", "models.qap.layers is 0, but should be greater than or equal to 1"),
        ("models.qap.layers=true", "models.qap.layers is True"),
        ("models.qap.train.lr=.nan", "models.qap.train.lr is nan"),
        ("models.qap.selection=firm", "is 'firm', but should be 'soft' or 'hard'"),
        ("models.qap.inputs.sound=albert", "the key models.qap.inputs.sound should be 'text', "),
        ("models.qap.inputs.text=albrt", "reads 'albrt', which is not among the features. Did you"),
        ("models.qap.model=qapp", "models.qap.model is 'qapp'. Did you mean qap?"),
        ("models.qap.train.select=mae", "models.qap.train.select"),
        ("models.mult.heads=7", "models.mult: "),
        ("features.albert.layers=3", "features.albert.layers is 3, but should be a list, such as"),
        ("features.faces.detector=dlib", "but should be 'yunet', 'haar', 'insightface' or 'frame'"),
        ("features.vgg-faces.faces=heads", "reads the feature 'heads', which is not defined"),
        ("features.vgg-faces.faces=albert", "features.vgg-faces reads albert, which is not"),
        ("features.new.size=3", "features.new.extractor is missing. Allowed: "),
        ("features.a/b.extractor=text", "features.a/b: a name is text made of letters"),
        ("ensembles.ensemble.members=[qap, x]", "members has 'x', which is not among the models"),
        ("ensembles.qap.members=[qap]", "qap is both a model and an ensemble"),
        ("runtime.device=gpu", "runtime: device is 'gpu'; allowed: auto, cpu, cuda"),
        ("corpus.unreadable=ignore", "is 'ignore', but should be 'fail' or 'skip'"),
        ("task=3", "task is 3, but should be a block"),
    ],
)
def test_a_mistake_is_named_by_its_path_with_what_is_allowed(change, message):
    with pytest.raises(TrimodalError) as error:
        checked(change)
    assert message in str(error.value)


def test_a_key_given_twice_is_refused():
    with pytest.raises(TrimodalError, match="duplicate key"):
        parse_yaml("models:\n  a: 1\n  a: 2\n", "params.yaml")


@pytest.mark.parametrize("preset", presets.names())
def test_a_preset_means_the_same_once_it_is_spelt_out(preset):
    params = checked(preset=preset)
    again = Params(parse_yaml(presets.render(preset, params), preset))
    assert (again.features, again.models) == (params.features, params.models)
    assert (again.corpus, again.ensembles) == (params.corpus, params.ensembles)


@pytest.mark.parametrize("preset", [name for name in presets.names() if presets.options(name)])
def test_every_option_of_a_preset_is_valid_and_changes_something(preset):
    for option in presets.options(preset):
        before = ["tail"] if (preset, option) == ("text", "quick") else []  # `init` chooses it
        changed = checked(preset=preset, options=[*before, option])
        assert changed.raw != checked(preset=preset, options=before).raw


def test_setting_one_model_leaves_the_others_that_shared_its_anchor():
    models = checked("models.mult.train.epochs=1").models
    assert models["mult"].settings.train.epochs == 1
    assert models["mult-to-text"].settings.train.epochs > 1


def test_the_checkout_is_the_demo_study():
    demo = checked("corpus.path=pipeline/demo/corpus/manifest.csv")
    ours = Params.read(CHECKOUT / "params.yaml")
    assert (ours.corpus, ours.features, ours.models) == (demo.corpus, demo.features, demo.models)
