"""A photo of a data set with its labels, and the one spelling of each emotion."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any

_SPELLINGS = {
    "neutral": "ne neu normal neutrality",
    "happy": "ha hap happiness joy joyful smile smiling",
    "sad": "sa sadness",
    "surprised": "su sur surprise",
    "angry": "an ang anger",
    "disgusted": "di dis disgust",
    "fearful": "fe af fea fear afraid scared",
    "contemptuous": "co con contempt",
}
_EMOTIONS = {word: name for name, words in _SPELLINGS.items() for word in (name, *words.split())}


def emotion_name(label: str) -> str:
    """`happy` for HA, Happiness and the like. Unknown labels only lose their capitals and stray punctuation."""
    word = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).strip(" .,;:。、'\"“”")
    return _EMOTIONS.get(word, word)


def is_emotion(label: str) -> bool:
    return emotion_name(label) in _SPELLINGS


@dataclass(frozen=True)
class Entry:
    file: str  # with forward slashes, from the set's folder
    person: str = ""
    emotion: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    dropped: str = ""  # why the photo is not used
    box: list[float] | None = None  # the face's box where the set gives one: x0 y0 x1 y1
    digest: str = ""  # SHA-256 of the file
    edits: list[dict[str, Any]] = field(default_factory=list)  # the user's corrections, as JSON
