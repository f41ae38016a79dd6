"""What a run does."""

from dataclasses import dataclass, field

from mien.core.base.arrays import Array
from mien.core.base.edits import Edit
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.methods.base import Anonymizer, FaceReplacer
from mien.core.pipeline.covers import FACE, Cover


@dataclass(frozen=True)
class Settings:
    anonymizer: Anonymizer
    cover: Cover = FACE
    key: Key = field(default_factory=Key)
    keep_faceless: bool = False
    keep_audio: bool = False
    linked: FaceReplacer | None = None  # for the largest face, where a labelled person keeps one stand-in
    rest: Array | None = None  # of the largest face, where the labelled person's other photos show it
    labelled: bool = False  # the output goes out as one person's, so a clip must show nobody else
    measures: bool = False  # a CSV goes beside each output
    rest_measures: Array | None = None  # as `rest`, for that CSV
    edits: tuple[Edit, ...] = ()  # of the one file at hand

    def __post_init__(self) -> None:
        if self.cover.draws_bodies and not self.anonymizer.invents:
            raise MienError(
                "The scene cover keeps no pixel of the input, so it needs a method that invents faces."
            )
