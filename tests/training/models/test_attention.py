import pytest
import torch

from trimodal.training.models import attention
from trimodal.training.models.attention import attend
from trimodal.training.models.transformer import Encoder

ROWS, COLUMNS = torch.tensor([5, 1, 3, 4]), torch.tensor([2, 7, 1, 6])
WANTED, REAL = torch.arange(5) < ROWS[:, None], torch.arange(7) < COLUMNS[:, None]


@pytest.mark.parametrize("future_mask", [False, True])
@pytest.mark.parametrize("block", [1, 40, 150, 10_000])
def test_blockwise_dropout_equals_plain_attention_with_that_mask(block, future_mask, monkeypatch):
    monkeypatch.setattr(attention, "BLOCK", block)
    torch.manual_seed(0)
    inputs = [torch.randn(4, 3, n, 7, dtype=torch.float64, requires_grad=True) for n in (5, 7, 7)]
    query, key, value = inputs
    allowed = Encoder(3, 3, 1, future_mask=future_mask)._allowed(WANTED, REAL)

    def ours(value):
        torch.manual_seed(1)
        return attend(query, key, value, allowed, WANTED, 0.25) * WANTED[:, None, :, None]

    kept = ours(torch.eye(7).double().expand_as(value)) > 0  # these values give the weights back
    weights = (query @ key.mT / 7**0.5).masked_fill(~allowed, -torch.inf).softmax(3)
    found, expected = ours(value), (weights * kept / 0.75) @ value
    torch.testing.assert_close(found, expected)
    direction = torch.randn_like(found)
    torch.testing.assert_close(
        torch.autograd.grad(found, inputs, direction),
        torch.autograd.grad(expected, inputs, direction),
    )


def test_dropout_has_its_rate_and_differs_between_calls():
    torch.manual_seed(0)
    zeros, real = torch.zeros(2, 4, 100, 100), torch.ones(2, 100, dtype=torch.bool)
    first, second = (
        attend(zeros, zeros, zeros + torch.eye(100), real[:, None, None], real, 0.2) == 0
        for _ in range(2)
    )
    assert first.float().mean() == pytest.approx(0.2, abs=0.005)
    assert (first & second).float().mean() == pytest.approx(0.04, abs=0.005)
