"""The named options of commands and pages. This module is light, so that `mien --help` is quick."""

from enum import StrEnum


class Method(StrEnum):
    DEFAULT = "default"
    LANDMARKS = "landmarks"
    GREY = "grey"
    BLUR = "blur"
    PIXELATE = "pixelate"


class Cover(StrEnum):
    FACE = "face"  # keep hair, body and background
    PORTRAIT = "portrait"  # only the new face, on a plain ground


class Frame(StrEnum):
    """What landmark positions are measured against."""

    ALIGNED = "aligned"  # the eye corners and the nose
    BOX = "box"  # the detector's box
    IMAGE = "image"  # the whole photo, so that where a person sat counts as identity


class Preset(StrEnum):
    COMPACT = "compact"  # the default model's generator
    THESIS = "thesis"  # DeepPrivacy's GAN, which needs a GPU
    THESIS_NARROW = "thesis-narrow"  # a sixteenth as wide, up to 64 px
