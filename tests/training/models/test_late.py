import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from tests.training.models.batches import batch, build, padded


@pytest.mark.parametrize("encoder", ["lstm", "transformer"])
def test_what_one_modality_adds_does_not_depend_on_the_others(encoder):
    model, first, second = build("late", encoder=encoder), batch(), batch(seed=1)
    swapped = [{**first, "words": second["words"]}, {**second, "words": first["words"]}]
    a, b, c, d = (model(features).logits for features in (first, second, *swapped))
    torch.testing.assert_close(a + b, c + d)
    assert not torch.allclose(a, c)


def test_the_lstms_equal_torchs_bidirectional_one_on_packed_clips():
    branch, rows = build("late", encoder="lstm", layers=1).branches["text"], padded((5, 3, 1), 7)
    both = nn.LSTM(7, 8, bidirectional=True).double()
    forwards, backwards = (lstm.state_dict() for lstm in branch.lstms)
    both.load_state_dict(forwards | {f"{name}_reverse": x for name, x in backwards.items()})
    _, (last, _) = both(pack_padded_sequence(rows.values, (5, 3, 1), batch_first=True))
    torch.testing.assert_close(branch(rows), branch.out(torch.cat([*last], dim=1)))
