import torch

from tests.training.models.batches import batch, build


def test_the_probe_is_linear_in_the_mean_of_the_real_rows():
    model, words = build("probe", inputs={"text": "words"}), batch()["words"]
    weight, bias = map(torch.nn.init.normal_, model.parameters())
    means = [words.values[0].mean(0), words.values[1, :2].mean(0), *torch.zeros(2, 7)]
    torch.testing.assert_close(model({"words": words}).logits, torch.stack(means) @ weight.T + bias)
