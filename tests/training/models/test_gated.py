import torch
from torch.nn import functional as F

from tests.training.models.batches import INPUTS, batch, build, loss_of, optimizers_of, padded


def test_a_clip_is_judged_by_the_modalities_that_it_has_even_through_a_closed_gate():
    model = build("gated")
    model.gates.copy_(torch.tensor([0.0, 1.0, 0.0]))  # audio, text, video
    output = model(batch())
    weights = torch.stack([output.explanations[f"weight_{m}"] for m in INPUTS], dim=1)
    # Clip 2 has no text, and clip 3 has nothing.
    expected = torch.tensor([[1, 0, 0], [1, 0, 0], [0, 0.5, 0.5], [1, 0, 0]]).double()
    torch.testing.assert_close(weights, expected, atol=1e-3, rtol=0)
    audio, _, video = (answer for _, answer in output.auxiliary)
    torch.testing.assert_close(output.logits[2], (audio[2] + video[2]) / 2)


def test_an_expert_learns_the_same_whatever_the_other_modalities_hold():
    found = []
    for seed in (0, 1):
        model = build("gated")
        loss_of(model({**batch(seed=seed), "words": batch()["words"]})).backward()
        found.append([parameter.grad for parameter in model.experts["text"].parameters()])
    torch.testing.assert_close(*found)


def clips(count):
    """The words give the label away, most of the time. The rest is noise."""
    labels = torch.randint(3, (count,))
    features = {n: padded([1] * count, w) for n, w in (("words", 7), ("sound", 5), ("faces", 6))}
    features["words"].values[torch.arange(count), 0, labels] += 4
    return features, labels


def test_modalities_that_were_only_memorised_are_shut_out_on_validation():
    model = build("gated", width=64, dropout=0.0, input_dropout=0.0)
    (features, labels), (valid, valid_labels) = clips(40), clips(300)
    (optimizer,) = optimizers_of(model)
    for _ in range(150):
        optimizer.zero_grad()
        loss_of(model(features), labels).backward()
        optimizer.step()
    assert all(torch.equal(x.argmax(1), labels) for _, x in model(features).auxiliary)

    def loss(logits):
        return F.cross_entropy(logits, valid_labels)

    even = model(valid)
    chosen = model.calibrate(even, loss)
    assert model.gates[1] >= 0.8
    assert loss(chosen.logits) < min(loss(x) for _, x in even.auxiliary) + 1e-3
    assert loss(chosen.logits) < loss(even.logits) / 2
    torch.testing.assert_close(model(valid).logits, chosen.logits)
