"""Re-identification across the photos of a labelled set, by each attacker."""

from mien.core.base.arrays import Array
from mien.core.evaluation.attackers import PICTURES, Trial, attempt
from mien.core.evaluation.attackers import Attack as Attack
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.splits import by_photos

ATTACKERS = ("ignorant", "informed", "retrained", "context")
ATTACKS = ("clear photos", "grey mask, informed", *ATTACKERS)  # after two controls


def attack(
    name: str, embeddings: dict[str, Array], people: Array, emotions: Array, recognizer: Recognizer
) -> Attack:
    """Each photo is sought among everyone's other photos, never among its own near-copies."""
    probes, gallery = (embeddings[kind] for kind in PICTURES[name])
    trials = (
        Trial(probes[test], people[test], gallery[train], people[train])
        for train, test in by_photos(people, emotions)
    )
    return attempt(name, trials, recognizer.similarity)
