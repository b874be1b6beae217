"""A small transformer for images. It is an ordinary PyTorch module, and knows nothing of boundlab."""

import torch
from torch import nn


class Transformer(nn.Module):
    """Reads each square patch of a 28 × 28 image as a token."""

    def __init__(self, width: int, heads: int, layers: int, patch: int = 7, dropout: float = 0.0) -> None:
        super().__init__()
        self.embed = nn.Conv2d(1, width, patch, stride=patch)
        self.position = nn.Parameter(torch.randn((28 // patch) ** 2, width))
        self.blocks = nn.Sequential()
        for _ in range(layers):
            block = nn.TransformerEncoderLayer(
                width, heads, 2 * width, dropout, "gelu", batch_first=True, norm_first=True
            )
            self.blocks.append(block)
        self.head = nn.Linear(width, 1)  # The logistic loss takes one output.

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        tokens = self.embed(images).flatten(2).mT + self.position
        return self.head(self.blocks(tokens).mean(1))
