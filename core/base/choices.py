"""The named options of commands and pages. This module is light, so that `mien --help` is quick."""

from enum import StrEnum

from mien.core.base.errors import MienError


class Method(StrEnum):
    DEFAULT = "default"
    LANDMARKS = "landmarks"
    GREY = "grey"
    BLUR = "blur"
    PIXELATE = "pixelate"


class CoverName(StrEnum):
    FACE = "face"  # keep hair, body and background
    PORTRAIT = "portrait"  # only the new face, on a plain ground
    SCENE = "scene"  # new heads on drawn bodies, in their places, on a plain ground


class ReferenceFrame(StrEnum):
    """What landmark positions are measured against."""

    ALIGNED = "aligned"  # the eye corners and the nose
    BOX = "box"  # the detector's box
    IMAGE = "image"  # the whole photo, so that where a person sat counts as identity


class Preset(StrEnum):
    COMPACT = "compact"  # the default model's generator
    THESIS = "thesis"  # DeepPrivacy's GAN, which needs a GPU
    THESIS_NARROW = "thesis-narrow"  # a sixteenth as wide, up to 64 px


class Device(StrEnum):
    """What torch runs on."""

    AUTO = "auto"  # a GPU that works, or else the CPU
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class FolderLayout(StrEnum):
    PERSON_EMOTION_PHOTO = "person/emotion/photo"
    EMOTION_PERSON_PHOTO = "emotion/person/photo"
    PERSON_EMOTION = "person/emotion"  # Ada/happy.jpg
    EMOTION_PERSON = "emotion/person"  # happy/Ada.jpg


class Verdict(StrEnum):
    """What an audit concludes."""

    PASSED = "passed"
    FAILED = "failed"  # a face matches, or something could not be checked
    NOT_VERIFIED = "not verified"  # nothing was found, but by a recogniser that steers the anonymizer


def chosen[E: StrEnum](options: type[E], word: str) -> E:
    try:
        return options(str(word).lower())
    except ValueError:
        raise MienError(f"{word!r} is none of: {', '.join(options)}.") from None
