"""The Muon optimizer (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch has one, but it always works in bfloat16. On a processor without that, a training step takes
three times as long.
"""

import torch
from torch import Tensor

from mien.train.devices import mixed_precision

_QUINTIC = 3.4445, -4.7750, 2.0315  # the authors' polynomial, which pushes singular values towards 1


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.nn.Parameter], weight_decay: float, momentum: float) -> None:
        super().__init__(matrices, {"lr": 1e-3})
        self._weight_decay, self._momentum = weight_decay, momentum

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is None:
                continue
            average = self.state[matrix].setdefault("average", torch.zeros_like(matrix))
            ahead = matrix.grad.lerp(average.lerp_(matrix.grad, 1 - self._momentum), self._momentum)
            update = _orthogonal(ahead.reshape(len(ahead), -1))  # a row for each filter
            like_adam = 0.2 * max(update.shape) ** 0.5
            matrix.mul_(1 - rate * self._weight_decay).sub_(update.reshape_as(matrix), alpha=rate * like_adam)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x, (linear, cubic, quintic) = matrix / (matrix.norm() + 1e-7), _QUINTIC
    with mixed_precision(matrix.device):
        for _ in range(5):
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
