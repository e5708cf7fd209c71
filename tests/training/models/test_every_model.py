"""What every model and variant promises."""

import pytest
import torch
from safetensors.torch import load, save

from tests.training.models.batches import (
    INPUTS,
    LABELS,
    LENGTHS,
    ORDERS,
    PHASES,
    alone,
    batch,
    build,
    gradients,
    loss_of,
    optimizers_of,
    train,
    without,
)
from trimodal.training.padded import Padded

VARIANTS = {
    "probe": ("probe", {}),
    "gated": ("gated", {}),
    "gated-text": ("gated", {"inputs": {"text": "words"}}),
    "late-lstm": ("late", {"encoder": "lstm"}),
    "late-transformer": ("late", {"max_length": 3}),
    "mult": ("mult", {}),
    "mult-future-mask": ("mult", {"future_mask": True, "max_length": 4, "text_kernel": 2}),
    "mult-one-modality": ("mult", {"inputs": {"audio": "sound"}}),
    "mult-two-modalities": ("mult", {"inputs": without(INPUTS, "video")}),
    "mult-one-target": ("mult", {"targets": ("video",)}),
    "qap": ("qap", {}),
    "qap-deep": ("qap", {"layers": 3, "max_length": 4}),
    "qap-literal": ("qap", {"learn_temperature": False, "scale_probabilities": False}),
    "qap-pure": ("qap", {"state": "pure", "layers": 2}),
    "qap-concat": ("qap", {"combine": "concat"}),
    "qap-no-phase": ("qap", {"phases": {}}),
    "qap-no-sentiwordnet": ("qap", {"phases": without(PHASES, "text")}),
    "qap-hard": ("qap", {"selection": "hard"}),
    **{f"qap-fixed-{order}": ("qap", {"orders": (order,)}) for order in ORDERS},
    "qap-video-first": ("qap", {"orders": ORDERS[2:4]}),
    "qap-audio-first": ("qap", {"orders": ORDERS[4:]}),
    "qap-4-orders": ("qap", {"orders": ORDERS[:4]}),
    "qap-6-orders": ("qap", {"orders": ORDERS}),
    "qap-non-orthogonal": ("qap", {"measurement": "non-orthogonal"}),
    "qap-flatten": ("qap", {"measurement": "flatten"}),
    **{
        f"qap-no-{m}": ("qap", {"inputs": without(INPUTS, m), "phases": without(PHASES, m)})
        for m in INPUTS
    },
}


@pytest.fixture(params=VARIANTS)
def make(request):
    name, settings = VARIANTS[request.param]
    return lambda **changes: build(name, **{**settings, **changes})


def test_outputs_and_gradients_do_not_depend_on_the_batch(make):
    features = batch()
    model = train(make(), features, 1)  # some weights start at zero
    model.zero_grad()
    together = model(features)
    loss_of(together).backward()
    expected = gradients(model)
    assert expected.isfinite().all()
    for clip in range(len(LABELS)):
        output = model(alone(features, clip))
        torch.testing.assert_close(output.logits[0], together.logits[clip])
        for name, value in output.explanations.items():
            torch.testing.assert_close(value[0], together.explanations[name][clip])
        loss_of(output, LABELS[clip : clip + 1]).backward()
    torch.testing.assert_close(gradients(model), expected)


def test_a_few_steps_lower_the_loss_and_the_saved_weights_predict_the_same(make):
    features = batch(dtype=torch.float32)
    model = make(dtype=torch.float32)
    before = loss_of(model(features))
    output = train(model, features, 8)(features)
    assert loss_of(output) < before
    # A saved recipe may list the inputs in another order.
    inputs = dict(reversed(model.settings.inputs.items()))
    fresh = make(dtype=torch.float32, seed=1, inputs=inputs)
    fresh.load_state_dict(load(save(model.state_dict())))
    assert torch.equal(fresh(features).logits, output.logits)


@pytest.mark.parametrize("name", ["probe", "gated", "late", "mult", "qap"])
def test_the_same_seed_gives_the_same_numbers(name):
    features = batch(dtype=torch.float32)
    first, second, other = (
        train(build(name, torch.float32, seed, dropout=0.1), features, 3)(features).logits
        for seed in (0, 0, 1)
    )
    assert torch.equal(first, second)
    assert not torch.equal(first, other)


def test_every_feature_that_is_named_is_read(make):
    features = batch(dict.fromkeys(LENGTHS, (3, 2, 4, 1)))
    model = train(make(), features, 1)
    expected = model(features).logits
    for name, rows in features.items():
        changed = model({**features, name: rows._replace(values=-rows.values)}).logits
        assert torch.equal(changed, expected) == (name not in model.settings.features())


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu_and_a_step_never_waits_for_it(make):
    features = batch(dtype=torch.float32)
    model = train(make(dtype=torch.float32), features, 1)
    expected = model(features).logits
    features = {name: Padded(*(x.cuda() for x in rows)) for name, rows in features.items()}
    labels = LABELS.cuda()
    logits = model.cuda()(features).logits
    torch.testing.assert_close(logits.cpu(), expected, atol=5e-3, rtol=5e-3)
    optimizers = optimizers_of(model.train())
    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(2):
            with torch.autocast("cuda", torch.bfloat16):
                loss = loss_of(model(features), labels)
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert gradients(model).isfinite().all()
