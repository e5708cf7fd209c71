import copy

import pytest
import torch

from trimodal.features.linear import accelerate


@pytest.mark.parametrize("shape", [(3, 24), (5, 9, 24)])
@pytest.mark.parametrize("bias", [True, False])
def test_values_and_gradients_are_those_of_a_plain_layer(shape, bias):
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(24, 40, bias), torch.nn.ReLU(inplace=True))
    fast = accelerate(copy.deepcopy(plain))
    assert list(fast.state_dict()) == list(plain.state_dict())
    rows = torch.randn(*shape, 2)[..., 0].requires_grad_()  # not contiguous

    def results(layer):
        values = layer(rows)
        return values, torch.autograd.grad(values.square().sum(), [rows, *layer.parameters()])

    torch.testing.assert_close(results(fast), results(plain), atol=1e-4, rtol=1e-4)
