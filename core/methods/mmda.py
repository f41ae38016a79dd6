"""Multimodal discriminant analysis: one Fisher subspace for each labelled mode, and a residual."""

from itertools import product
from typing import Self

import numpy as np

from mien.core.base.arrays import Array
from mien.core.base.errors import MienError


class MMDA:
    """Each cell of the label grid counts equally, as the average of its samples."""

    mean_: Array
    analysis_: Array  # whitening, then the orthogonal basis
    synthesis_: Array  # its inverse: each row is a semantic face
    codes_: dict[str, dict[str, Array]]  # the coefficients of each class of each mode

    def fit(self, samples: Array, labels: dict[str, Array]) -> Self:
        weights = _balancing_weights(labels)
        self.mean_ = weights @ samples
        _, deviations, axes = np.linalg.svd(
            (samples - self.mean_) * np.sqrt(weights)[:, None], full_matrices=False
        )
        kept = deviations > 1e-7 * deviations[0]
        whitening, colouring = axes[kept].T / deviations[kept], axes[kept] * deviations[kept, None]
        white = (samples - self.mean_) @ whitening

        # With the total scatter the identity, Fisher's criterion is greatest on the span of the class means.
        means = {
            mode: {str(name): np.average(white[y == name], 0, weights[y == name]) for name in np.unique(y)}
            for mode, y in labels.items()
        }
        spans = [
            np.linalg.svd(np.array(list(m.values())), full_matrices=False)[2][: len(m) - 1]
            for m in means.values()
        ]
        if (count := sum(len(m) - 1 for m in means.values())) > kept.sum():
            raise MienError(
                f"These modes need {count} dimensions, and the samples vary in only {kept.sum()}."
            )
        # The spans are exactly orthogonal only with more dimensions than samples. This takes the nearest that are.
        left, _, right = np.linalg.svd(np.vstack(spans))
        basis = np.vstack([left @ right[:count], right[count:]])
        self.analysis_, self.synthesis_ = whitening @ basis.T, basis @ colouring
        self.codes_ = means  # the slices need only the number of classes
        self.codes_ = {
            mode: {name: (basis @ m)[part] for name, m in means[mode].items()}
            for mode, part in self.slices.items()
        }
        return self

    @property
    def slices(self) -> dict[str, slice]:
        """Where each mode's coefficients lie. The residual's follow them."""
        ends = np.cumsum([len(classes) - 1 for classes in self.codes_.values()]).tolist()
        return {
            mode: slice(start, end) for mode, start, end in zip(self.codes_, [0, *ends], ends, strict=False)
        }

    @property
    def modal(self) -> int:
        """The number of coefficients before the residual."""
        return sum(len(classes) - 1 for classes in self.codes_.values())

    def transform(self, samples: Array) -> Array:
        return np.asarray((samples - self.mean_) @ self.analysis_)

    def inverse_transform(self, coefficients: Array) -> Array:
        return np.asarray(coefficients @ self.synthesis_ + self.mean_)

    def with_modes(self, sample: Array, modes: Array) -> Array:
        """`sample` with these coefficients for its modes. Its residual stays, and so does what the fit never saw."""
        return np.asarray(
            sample + (modes - self.transform(sample)[..., : self.modal]) @ self.synthesis_[: self.modal]
        )

    def altered(self, sample: Array, targets: dict[str, str | None], intensity: float) -> Array:
        """Each named mode is set to `intensity` times its target class's code, or to 0 for None."""
        modes = self.transform(sample)[..., : self.modal]
        for mode, name in targets.items():
            modes[..., self.slices[mode]] = 0 if name is None else intensity * self.codes_[mode][name]
        return self.with_modes(sample, modes)


def _balancing_weights(labels: dict[str, Array]) -> Array:
    classes = {mode: np.unique(y).tolist() for mode, y in labels.items()}
    for mode, names in classes.items():
        if len(names) < 2:
            raise MienError(f"The mode '{mode}' has only one class, {names[0]}.")
    cells, cell, counts = np.unique(
        np.stack(list(labels.values()), 1), axis=0, return_inverse=True, return_counts=True
    )
    present = set(map(tuple, cells.tolist()))
    if missing := next((wanted for wanted in product(*classes.values()) if wanted not in present), None):
        which = ", ".join(f"{mode} {name}" for mode, name in zip(classes, missing, strict=True))
        raise MienError(
            f"Every combination of classes needs a face, and none has {which}. Use fewer modes, or merge classes."
        )
    return np.asarray(1 / (len(cells) * counts[cell.ravel()]))
