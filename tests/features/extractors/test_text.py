import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models
from transformers import AutoModel, AutoTokenizer

from tests.features.extractors.running import build, extract, random_model, through_tail
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError

TEXTS = [
    "I loved it.",
    "no",
    "Honestly, the café scene wasn't much good at all, was it?",
    "It is so.",
]
CLIPS = [Clip(str(number), text=text) for number, text in enumerate(TEXTS)]
LONG = Clip("long", text=" ".join(f"word{number} and" for number in range(40)))


def plain(model, tokenizer, text):
    with torch.no_grad():
        ids = tokenizer(text, return_tensors="pt").input_ids
        return torch.stack(model(ids, output_hidden_states=True).hidden_states, dim=2)[0].numpy()


@pytest.fixture(scope="module")
def albert():
    return build("text").fetch("model")


@pytest.fixture(scope="module")
def small(albert, tmp_path_factory):
    """Makes a random model with a window of 48 tokens and ALBERT's tokenizer."""

    def make(kind, **config):
        folder = tmp_path_factory.mktemp(kind)
        tokenizer = AutoTokenizer.from_pretrained(albert)
        tokenizer.save_pretrained(folder)
        positions = 50 if kind in ("roberta", "xlm-roberta", "camembert", "mpnet") else 48
        config |= {"vocab_size": 30_000, "max_position_embeddings": positions}
        return str(folder), random_model(folder, kind, intermediate_size=48, **config), tokenizer

    return make


@pytest.mark.parametrize(
    "name",
    [
        "albert/albert-base-v2",
        pytest.param("FacebookAI/roberta-large-mnli", marks=pytest.mark.long),
    ],
)
def test_real_weights_equal_a_plain_call(name):
    extractor = build("text", model=name, layers=(0, 5, -2, -1))
    folder = extractor.fetch("model")
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for rows, text in zip(extract(extractor, *CLIPS), TEXTS, strict=True):
        expected = plain(model, tokenizer, text)[:, [0, 5, -2, -1]]
        np.testing.assert_allclose(rows.values, expected, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize(
    "kind", ["bert", "roberta", "xlm-roberta", "camembert", "distilbert", "deberta-v2", "mpnet"]
)
def test_any_architecture_equals_a_plain_call_whatever_the_batch(small, kind):
    folder, model, tokenizer = small(kind)
    for batch_size in None, 1:
        extractor = build("text", batch_size=batch_size, model=folder, layers=(-1, 1))
        for rows, text in zip(extract(extractor, *CLIPS), TEXTS, strict=True):
            expected = plain(model, tokenizer, text)[:, [-1, 1]]
            np.testing.assert_allclose(rows.values, expected, atol=1e-4)


def test_pooling_includes_the_special_tokens(small):
    folder, model, tokenizer = small("roberta")
    pooled = extract(build("text", model=folder, layers=(-2,), pool="mean"), *CLIPS)
    for rows, text in zip(pooled, TEXTS, strict=True):
        np.testing.assert_allclose(
            rows.values[0], plain(model, tokenizer, text)[:, -2].mean(0), atol=1e-4
        )
        assert rows.spans.tolist() == [[0, len(text)]]


def test_a_hypothesis_is_the_second_of_a_pair_in_every_window(small):
    folder, model, tokenizer = small("roberta", type_vocab_size=1)
    extractor = build("text", model=folder, hypothesis="It is good.")
    for rows, text in zip(extract(extractor, *CLIPS), TEXTS, strict=True):
        with torch.no_grad():
            expected = model(tokenizer(text, "It is good.", return_tensors="pt").input_ids)[0][0]
        np.testing.assert_allclose(rows.values, expected, atol=1e-4)
        assert rows.spans.max() == len(text)
    pair = tokenizer("It is good.").input_ids[1:]
    pooling = build("text", model=folder, hypothesis="It is good.", pool="hypothesis")
    [pooled] = extract(pooling, CLIPS[-1])
    added = expected[[0, *range(-len(pair) - 1, 0)]]
    np.testing.assert_allclose(pooled.values, added.mean(0, keepdim=True), atol=1e-4)
    windows = extractor.prepare(LONG, None).windows
    assert len(windows) > 1
    assert all(len(it) <= 48 and it[-len(pair) :].tolist() == pair for it in windows)
    with pytest.raises(EmptyError):
        extractor.prepare(Clip("a", text=" "), None)
    with pytest.raises(TrimodalError, match="Shorten it"):
        build("text", model=folder, hypothesis="so " * 30).prepare(CLIPS[0], None)
    with pytest.raises(TrimodalError, match="token types"):
        build("text", hypothesis="It is good.").prepare(CLIPS[0], None)


def test_spans_are_characters_of_the_text():
    [rows] = extract(build("text", layers=(0,)), CLIPS[0])
    tokens = [TEXTS[0][int(start) : int(end)].strip() for start, end in rows.spans]
    assert tokens == ["", "I", "loved", "it", ".", ""]


def test_text_longer_than_the_window_is_split_and_none_is_lost(small):
    folder, model, tokenizer = small("roberta")
    [ids] = extract(build("text", model=folder, layers=(0,)), LONG)
    windows = np.split(ids.values, np.flatnonzero(ids.values == tokenizer.cls_token_id)[1:])
    assert len(windows) == 3
    assert max(map(len, windows)) <= 48
    inner = np.concatenate([window[1:-1] for window in windows])
    assert inner.tolist() == tokenizer(LONG.text, add_special_tokens=False).input_ids
    with torch.no_grad():
        expected = torch.cat([model(torch.tensor(w)[None].long())[0][0] for w in windows]).numpy()
    [rows] = extract(build("text", model=folder), LONG)
    np.testing.assert_allclose(rows.values, expected, atol=1e-4)
    assert rows.spans[-1, 1] == len(LONG.text)
    [pooled] = extract(build("text", model=folder, pool="mean"), LONG)
    np.testing.assert_allclose(pooled.values[0], expected.mean(0), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "layer", "depth"),
    [
        ("roberta", 0, None),
        ("roberta", 1, 1),
        ("albert", 0, 2),
        ("albert", 1, None),
        ("mpnet", 0, 2),
    ],
)
def test_a_tail_on_stored_rows_is_the_whole_network(small, kind, layer, depth):
    folder, _, _ = small(kind)
    lower = build("text", model=folder, layers=(layer,))
    upper = build("text", model=folder, layers=(layer + depth if depth else -1,))
    tuned = through_tail(lower.tail(depth), extract(lower, LONG, *CLIPS))
    for ours, whole in zip(tuned, extract(upper, LONG, *CLIPS), strict=True):
        np.testing.assert_allclose(ours, whole.values, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "depth", "message"),
    [
        ({"layers": (1, 2)}, 1, "one whole layer"),
        ({"layers": (1,), "pool": "mean"}, 1, "one whole layer"),
        ({"layers": (-1,)}, None, "too few"),
        ({"layers": (11,)}, 2, "too few"),
        ({"layers": (13,)}, 1, "allowed: 0 to 12"),
    ],
)
def test_a_tail_that_cannot_be_is_refused(settings, depth, message):
    with pytest.raises(TrimodalError, match=message):
        build("text", **settings).tail(depth)


def test_case():
    def ids(text, case):
        extractor = build("text", layers=(0,), case=case)
        extractor.__dict__["_tokenizer"] = characters
        return extract(extractor, Clip("a", text=text))[0].values.tolist()

    characters = Tokenizer(models.BPE({letter: n for n, letter in enumerate("aAbB")}, []))
    assert [ids("AB", case) for case in ("auto", "keep", "lower")] == [[0, 2], [1, 3], [0, 2]]
    assert [ids("Ab", case) for case in ("auto", "keep", "lower")] == [[1, 2], [1, 2], [0, 2]]


def test_no_words_and_too_many():
    extractor = build("text")
    for text in "", " \n", "\N{COMBINING ACUTE ACCENT}":
        with pytest.raises(EmptyError, match="no words"):
            extractor.prepare(Clip("a", text=text), None)
    with pytest.raises(UnreadableError, match="limit is 100,000"):
        extractor.prepare(Clip("a", text="a " * 60_000), None)


def test_bf16_keeps_a_centred_cosine_of_99():
    exact, fast = (
        np.concatenate([rows.values for rows in extract(build("text", precision=p), *CLIPS)])
        for p in ("fp32", "bf16")
    )
    assert fast.dtype == np.float32
    centred = [torch.from_numpy(rows - exact.mean(0)) for rows in (exact, fast)]
    assert 0.99 < torch.cosine_similarity(*centred).mean() < 1


def test_missing_weights_are_never_left_random(small, tmp_path):
    folder = shutil.copytree(small("bert")[0], tmp_path / "model")
    state = load_file(folder / "model.safetensors")
    del state["encoder.layer.0.output.dense.weight"]
    save_file({key: value.clone() for key, value in state.items()}, folder / "model.safetensors")
    with pytest.raises(TrimodalError, match=r"no weights for encoder\.layer\.0"):
        extract(build("text", model=str(folder)), CLIPS[0])
