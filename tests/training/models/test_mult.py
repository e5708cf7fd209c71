import pytest
import torch
from torch import nn

from tests.training.models.batches import INPUTS, batch, build, padded, without
from trimodal.training.models.mult import MultSettings
from trimodal.training.models.transformer import Encoder, with_positions


def torch_layer(ours):
    """Torch's own pre-norm layer, with the weights of one of ours."""
    layer = nn.TransformerEncoderLayer(8, 2, 32, 0.0, batch_first=True, norm_first=True).double()
    for kind in ("weight", "bias"):
        joined = torch.cat([getattr(ours.query, kind), getattr(ours.key_value, kind)])
        getattr(layer.self_attn, f"in_proj_{kind}").data = joined
    layer.self_attn.out_proj, layer.norm1 = ours.out, ours.attention_norm
    layer.norm2, layer.linear1, _, _, layer.linear2 = ours.feed_forward
    return layer


def random_encoder(**settings):
    torch.manual_seed(0)
    encoder = Encoder(8, 2, 3, **settings).double()
    for parameter in encoder.parameters():
        nn.init.normal_(parameter, std=0.4)
    return encoder


@pytest.mark.parametrize("future_mask", [False, True])
def test_self_attention_equals_torchs_encoder(future_mask):
    encoder, rows = random_encoder(future_mask=future_mask), padded((5, 2, 1), 8)
    future = torch.ones(5, 5, dtype=torch.bool).triu(1) if future_mask else None
    expected = rows.values
    for layer in encoder.layers:
        expected = torch_layer(layer)(expected, future, ~rows.mask)
    expected = encoder.norm(expected)
    torch.testing.assert_close(encoder(rows)[rows.mask], expected[rows.mask])
    torch.testing.assert_close(encoder.last(rows), expected[[0, 1, 2], [4, 1, 0]])


@pytest.mark.parametrize("lengths", [(6, 3), (1, 1)], ids=["per row", "pooled"])
def test_cross_modal_keys_and_values_stay_those_of_the_source(lengths):
    encoder, target, source = random_encoder(), padded((4, 4), 8), padded(lengths, 8)
    expected = target.values
    for layer in map(torch_layer, encoder.layers):
        keys = layer.norm1(source.values)
        expected = expected + layer.self_attn(layer.norm1(expected), keys, keys, ~source.mask)[0]
        expected = expected + layer.linear2(layer.linear1(layer.norm2(expected)).relu())
    torch.testing.assert_close(encoder(target, source), encoder.norm(expected))


@pytest.mark.parametrize(("future_mask", "seen"), [(False, [6, 6, 6]), (True, [4, 5, 6])])
def test_the_future_mask_leads_by_the_difference_in_length(future_mask, seen):
    encoder = random_encoder(future_mask=future_mask)
    target, source = padded((3, 9), 8), padded((6, 7), 8)
    jacobian = torch.autograd.functional.jacobian(
        lambda x: encoder(target, source._replace(values=x))[0, :3, 0], source.values
    )
    assert jacobian[:, 0].any(dim=2).sum(1).tolist() == seen


def test_positions_are_the_usual_sinusoids():
    found = with_positions(torch.ones(1, 2, 4))[0, 1] - 2
    angles = torch.tensor([2, 2e-4])
    torch.testing.assert_close(found, torch.cat([angles.sin(), angles.cos()]))


@pytest.mark.parametrize(
    ("settings", "cross_modal", "targets"),
    [
        ({}, 6, ["text", "audio", "video"]),
        ({"targets": ("audio",)}, 2, ["audio"]),
        ({"inputs": without(INPUTS, "video")}, 2, ["text", "audio"]),
        ({"inputs": without(INPUTS, "video"), "targets": ("text",)}, 1, ["text"]),
        ({"inputs": {"video": "faces"}}, 0, ["video"]),
    ],
)
def test_only_the_encoders_of_the_targets_are_built_and_all_are_used(
    settings, cross_modal, targets
):
    model = build("mult", **settings)
    assert (len(model.cross_modal), list(model.self_attention)) == (cross_modal, targets)
    assert all(len(encoder.layers) == 3 for encoder in model.self_attention.values())
    model(batch()).logits.sum().backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"targets": ("video",)}, "allowed, each once: text, audio"),
        ({"targets": ("text", "text")}, "each once"),
        ({"width": 32}, r"width \(32\) must be a multiple of heads \(10\)"),
    ],
)
def test_wrong_settings_name_their_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        MultSettings(inputs=without(INPUTS, "video"), **settings)
