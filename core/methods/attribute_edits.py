"""What a user wants changed."""

from dataclasses import dataclass, field

from mien.core.base.errors import MienError
from mien.core.methods.mmda import MMDA

KEEP, NEUTRALISE = "keep", "neutralise"
USUAL_INTENSITY = 2.0
NOT_ANONYMOUS = "Identity is kept, so this is not anonymization: the people can still be recognised."
_AGES = {"young": "under 30", "middle": "30-49", "middle-aged": "30-49", "old": "50+"}


@dataclass(frozen=True)
class Edit:
    targets: dict[str, str | None] = field(default_factory=dict)  # None neutralises a mode
    identity: bool = False
    intensity: float = USUAL_INTENSITY


def parse_edit(mmda: MMDA, wishes: dict[str, str | None], identity: bool, intensity: float) -> Edit:
    """A wish is `keep`, `neutralise`, a class, or words that only one class has, such as `asian`."""
    targets: dict[str, str | None] = {}
    for mode, wish in wishes.items():
        word, mode = (wish or KEEP).strip().casefold(), mode.strip().casefold()
        if word == KEEP:
            continue
        if mode not in mmda.codes_:
            raise MienError(f"This model has no mode {mode!r}. It has: {', '.join(mmda.codes_)}.")
        classes, word = list(mmda.codes_[mode]), _AGES.get(word, word) if mode == "age" else word
        found = [name for name in classes if name.casefold() == word]
        found = found or [name for name in classes if _words(word) <= _words(name)]
        if len(found) != 1 and word not in (NEUTRALISE, "neutralize", "neutral"):
            raise MienError(f"For {mode}, choose {KEEP}, {NEUTRALISE} or one of: {', '.join(classes)}.")
        targets[mode] = found[0] if len(found) == 1 else None
    return Edit(targets, identity, intensity)


def _words(text: str) -> set[str]:
    return set(text.casefold().replace("_", " ").split())
