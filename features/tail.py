"""The upper layers of an encoder, offered for training."""

from torch import Tensor, nn


class Tail(nn.Module):
    """Carries stored rows through the layers above them. It starts with the pretrained weights."""

    width: int  # of the rows that it gives

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        """Map (clips, rows, *stored row shape) to (clips, rows, width).

        `values` has the stored type (token ids and pixels stay integers), and `mask` is (clips,
        rows), true on real rows. A clip may have none.
        """
        raise NotImplementedError
