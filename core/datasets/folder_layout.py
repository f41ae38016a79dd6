"""What the last names of a photo's path stand for. This module is light, so that `mien --help` is quick."""

from enum import StrEnum


class FolderLayout(StrEnum):
    PERSON_EMOTION_PHOTO = "person/emotion/photo"
    EMOTION_PERSON_PHOTO = "emotion/person/photo"
    PERSON_EMOTION = "person/emotion"  # Ada/happy.jpg
    EMOTION_PERSON = "emotion/person"  # happy/Ada.jpg
