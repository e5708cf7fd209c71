import pytest
import torch

from tests.training.models.batches import (
    INPUTS,
    ORDERS,
    PHASES,
    batch,
    build,
    gradients,
    loss_of,
    train,
    without,
)
from tests.training.models.dense_qap import dense_qap
from trimodal.training.models.qap import attention, states
from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.models.qap.states import Dense, Factored, Pure
from trimodal.training.models.qap.unitary import Cayley, Unitaries

FORMS = {
    "by cost": states.cheapest,
    "kets": lambda query, source, width: (query, source),
    "matrices": lambda query, source, width: (query.dense(), source.dense()),
}


def assert_equals_dense(model):
    features, direction = batch(), torch.randn(4, 3, dtype=torch.float64)
    output = model(features)
    (output.logits * direction).sum().backward()
    ours = gradients(model)
    logits, weights = dense_qap(model, features)
    (logits * direction).sum().backward()
    close = {"atol": 1e-11, "rtol": 1e-9}
    torch.testing.assert_close(output.logits, logits, **close)
    torch.testing.assert_close(torch.stack([*output.explanations.values()], 1), weights, **close)
    torch.testing.assert_close(ours, gradients(model), **close)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_outputs_and_gradients_equal_the_dense_equations(layers, form, monkeypatch):
    monkeypatch.setattr(attention, "cheapest", FORMS[form])
    assert_equals_dense(build("qap", layers=layers))


@pytest.mark.parametrize(
    "settings",
    [
        {"orders": ORDERS, "layers": 2},
        {"layers": 4},
        {"phases": {}, "layers": 2},
        {"learn_temperature": False, "scale_probabilities": False},
        {"inputs": without(INPUTS, "text"), "phases": without(PHASES, "text"), "layers": 2},
    ],
)
def test_variants_equal_the_dense_equations(settings):
    assert_equals_dense(build("qap", **settings))


def states_of(model):
    """The matrices that go into and come out of every Q-attention, and those that are measured."""
    seen = []
    for module in model.attentions.values():
        module.register_forward_hook(lambda _, given, out: seen.extend([given[0], given[2], out]))
    model.recogniser.register_forward_pre_hook(lambda _, given: seen.extend(given))
    model(batch())
    return [state.dense().matrices() for state in seen]


@pytest.mark.parametrize("state", ["mixed", "pure"])
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_every_state_is_a_density_matrix_after_training(layers, state):
    for rho in states_of(train(build("qap", layers=layers, state=state), batch(), 2)):
        eigenvalues = torch.linalg.eigvalsh(rho)
        assert (eigenvalues.sum(-1) - 1).abs().max() < 1e-5
        assert eigenvalues.min() > -1e-9


@pytest.mark.parametrize("combine", ["complex", "concat"])
def test_states_keep_full_precision_under_autocast(combine):
    model, measured = build("qap", torch.float32, layers=2, combine=combine), []
    model.recogniser.register_forward_pre_hook(lambda _, given: measured.extend(given))
    with torch.autocast("cpu", torch.bfloat16):
        output = model(batch(dtype=torch.float32))
    loss_of(output).backward()
    traces = measured[0].packed.diagonal(dim1=2, dim2=3).sum(2)
    assert (traces - 1).abs().max() < 1e-5
    assert gradients(model).isfinite().all()


def test_only_pure_states_stay_pure():
    def purity(state):
        return torch.linalg.eigvalsh(states_of(build("qap", state=state))[-1])[..., -1]

    assert (purity("pure") - 1).abs().max() < 1e-9
    assert purity("mixed").max() < 0.9


@pytest.mark.parametrize(
    ("settings", "real"), [({}, False), ({"phases": {}}, True), ({"combine": "concat"}, True)]
)
def test_without_a_phase_every_state_is_real(settings, real):
    model = train(build("qap", **settings), batch(), 3)
    assert all(rho.imag.abs().max() < 1e-12 for rho in states_of(model)) == real


def test_without_sentiwordnet_only_the_text_is_real():
    kets, _ = build("qap", phases=without(PHASES, "text")).represent(batch())
    assert [letter for letter, ket in kets.items() if not ket.imag.any()] == ["t"]


def test_a_phase_leaves_the_amplitudes_alone_and_counts_without_them():
    model, features = build("qap"), batch()
    before, _ = model.represent(features)
    after, _ = model.represent({**features, "polarity": batch(seed=1)["polarity"]})
    torch.testing.assert_close(after["t"].abs(), before["t"].abs())
    for clip in (0, 2):  # clip 2 has polarity but no words
        assert not torch.allclose(after["t"][clip, 0], before["t"][clip, 0])


def test_a_fixed_order_has_no_selector_and_gives_that_orders_state():
    both, fixed, features = build("qap"), build("qap", orders=("t-a-v",), seed=1), batch()
    assert not fixed.load_state_dict(both.state_dict(), strict=False).missing_keys
    assert fixed.selector is None
    output = fixed(features)
    assert output.explanations["order_t-a-v"].tolist() == [1, 1, 1, 1]
    state = both.fuse(*both.represent(features))[1]
    torch.testing.assert_close(output.logits, both.recogniser(state)[:, 0])


def test_hard_selection_keeps_the_heaviest_order_and_still_trains_the_selector():
    features, model = batch(), build("qap", selection="hard", orders=ORDERS)
    soft = torch.stack([*build("qap", orders=ORDERS)(features).explanations.values()], dim=1)
    output = model(features)
    hard = torch.stack([*output.explanations.values()], dim=1)
    assert torch.equal(hard, (soft == soft.amax(1, keepdim=True)).double())
    loss_of(output).backward()
    assert model.selector.network[0].weight.grad.any()


def test_orders_that_share_a_beginning_compute_it_once():
    # With three modalities no two orders share more than the first state, which is built once.
    model, bases = build("qap", orders=ORDERS), []
    for module in model.attentions.values():
        module.register_forward_pre_hook(lambda _, given: bases.append(given[0]))
    assert list(model(batch()).explanations) == [f"order_{order}" for order in ORDERS]
    assert len(bases) == 12
    assert len({id(basis) for basis in bases}) == 3 + 6


def test_two_modalities_are_fused_in_both_orders():
    model = build("qap", inputs=without(INPUTS, "text"), phases={})
    assert list(model(batch()).explanations) == ["order_v-a", "order_a-v"]


@pytest.mark.parametrize(("kind", "complete"), [("orthogonal", True), ("non-orthogonal", False)])
def test_only_orthogonal_measurement_gives_probabilities_that_sum_to_one(kind, complete):
    model = train(build("qap", measurement=kind), batch(), 5)
    state = model.fuse(*model.represent(batch()))[0]
    assert ((model.recogniser.probabilities(state).sum(-1) - 1).abs().max() < 1e-5) == complete


def test_flatten_reads_the_whole_matrix_and_has_no_basis():
    model = build("qap", measurement="flatten")
    for reader in (model.selector, model.recogniser):
        assert reader.basis is None
        assert reader.network[0].in_features == 8 * 8


def test_kets_give_way_to_matrices_once_they_cost_more():
    state = Factored.of(torch.randn(1, 100, 100, dtype=torch.complex64))
    assert isinstance(states.cheapest(state, state, 100)[0], Factored)
    for _ in range(6):
        state = state.average_evolved(torch.eye(100, dtype=torch.complex64))
    assert isinstance(states.cheapest(state, state, 100)[0], Dense)
    pure = Pure(torch.randn(1, 100, 2, dtype=torch.complex64))
    assert states.cheapest(pure, pure, 2)[0] is pure


@pytest.mark.parametrize("is_complex", [True, False])
def test_the_optimiser_descends_and_stays_unitary(is_complex):
    torch.manual_seed(0)
    unitaries = Unitaries(2, 12, is_complex)
    noise = torch.randn(2, 12, 12, dtype=torch.complex64 if is_complex else torch.float32)
    target = (unitaries() @ torch.matrix_exp((noise - noise.mH) / 4).cfloat()).detach()
    optimizer, losses = Cayley(unitaries.parameters(), 0.01), []
    for _ in range(1049):
        optimizer.zero_grad()
        loss = (unitaries() - target).abs().square().sum()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[:50] == sorted(losses[:50], reverse=True)
    assert losses[0] > 10 > 1e-6 > losses[-1]
    assert (unitaries() @ unitaries().mH - torch.eye(12)).abs().max() < 2e-5


def test_the_optimiser_takes_the_cayley_step_of_equation_21():
    unitaries = Unitaries(1, 5, True).double()
    u, g = unitaries()[0].detach().clone(), torch.randn(5, 5, dtype=torch.complex128)
    unitaries.weight.grad = torch.view_as_real(g)[None]
    Cayley(unitaries.parameters(), 0.3).step()
    a, one = g @ u.mH - u @ g.mH, torch.eye(5)
    expected = torch.linalg.inv(one + 0.15 * a) @ (one - 0.15 * a) @ u
    torch.testing.assert_close(unitaries()[0], expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"inputs": {"text": "words"}}, "two or three"),
        ({"inputs": without(INPUTS, "video"), "phases": PHASES}, "phases has video"),
        ({"orders": ("t-v",)}, "allowed, each once: t-v-a, t-a-v"),
        ({"orders": ("t-v-a", "t-v-a")}, "each once"),
        ({"combine": "concat"}, "nothing to join"),
        ({"phases": PHASES, "width": 10}, "multiple of heads"),
    ],
)
def test_wrong_settings_name_their_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        QapSettings(**{"inputs": INPUTS, **settings})


def test_phases_are_read_and_go_missing_with_their_modality():
    settings = QapSettings(inputs=INPUTS, phases={"audio": "prosody"})
    assert settings.features() == ("words", "sound", "faces", "prosody")
    assert settings.modalities()["audio"] == ("sound", "prosody")
