"""A baseline after Narula et al. 2020: convolutions that keep the emotion while an identity head is made to fail."""

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from mien.core.base.arrays import Array, Rgb
from mien.core.evaluation.study import judge_views
from mien.core.faces import geometry
from mien.core.faces.average import average_face
from mien.core.faces.landmarks import Face
from mien.core.methods.base import Anonymizer, Patch
from mien.core.synthesis import canvas
from mien.train.devices import image_tensor
from mien.train.study.judges import augmented, resnet9, standardised

STEPS, BATCH_SIZE, SIZE = 120, 16, 48
CONFUSION = 0.5  # how much the identity head's failure counts beside the emotion
_CPU = torch.device("cpu")


class AdversarialTransform(Anonymizer):
    """Its output is a feature image, not a face."""

    invents, fingerprint = False, "adversarial"

    def __init__(self, heads: list[Rgb], emotions: Array, people: Array) -> None:
        torch.manual_seed(0)
        faces = image_tensor(np.array([_small(head[judge_views.FACE]) for head in heads]), _CPU)
        emotion, person = (torch.from_numpy(np.unique(y, return_inverse=True)[1]) for y in (emotions, people))
        self._transform = nn.Sequential(
            nn.Conv2d(1, 8, 5, padding=2),
            nn.ReLU(),
            nn.Conv2d(8, 8, 5, padding=2),
            nn.ReLU(),
            nn.Conv2d(8, 1, 5, padding=2),
        )
        reader, attacker = (resnet9(4, 1, int(y.max()) + 1) for y in (emotion, person))
        defend = torch.optim.Adam([*self._transform.parameters(), *reader.parameters()], 2e-3)
        attack = torch.optim.Adam(attacker.parameters(), 3e-3)
        alike = (emotion[:, None] == emotion).float()
        for _ in range(STEPS):
            rows = torch.randint(len(faces), (BATCH_SIZE,))
            shown = self._features(faces[rows])
            # Blends of two people, or the emotion head learns a small set by heart and lets all else go.
            other = shown[torch.multinomial(alike[rows][:, rows], 1)[:, 0]]
            keep = F.cross_entropy(reader(augmented(shown.lerp(other, 0.4))), emotion[rows])
            confuse = -attacker(augmented(shown)).log_softmax(1).mean()  # least when all are equally likely
            _descend(defend, keep + CONFUSION * confuse)
            _descend(attack, F.cross_entropy(attacker(augmented(shown.detach())), person[rows]))

    def _features(self, faces: torch.Tensor) -> torch.Tensor:
        """A change to the face, so that training starts where the emotion can be read."""
        faces = standardised(faces)
        return torch.tanh(standardised(faces + self._transform(faces)) / 2)

    @torch.no_grad()
    def replace(self, image: Rgb, face: Face, rng: np.random.Generator, in_place: bool) -> Patch:
        to_crop = geometry.similarity(face.landmarks, average_face() * self.patch_size)
        features = self._features(
            image_tensor(_small(geometry.crop(image, to_crop, self.patch_size))[None], _CPU)
        )[0, 0]
        pixels = cv2.cvtColor(
            cv2.resize((features * 127 + 128).byte().numpy(), (self.patch_size, self.patch_size)),
            cv2.COLOR_GRAY2RGB,
        )
        return Patch(
            pixels,
            canvas.outline_mask(
                self.patch_size, average_face() * self.patch_size, margin=canvas.MARGIN
            ).astype(np.float32)
            / 255,
            to_crop,
        )


def _small(crop: Rgb) -> Array:
    return cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (SIZE, SIZE), interpolation=cv2.INTER_AREA)[
        ..., None
    ]


def _descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
