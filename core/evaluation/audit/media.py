"""Auditing outputs against originals, be they photos or clips, files or uploads."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

from mien.core.base.errors import MienError, NotMedia, in_one_line
from mien.core.base.models import ModelError
from mien.core.base.pools import Progress, map_each, quietly
from mien.core.evaluation.audit.gallery import Gallery
from mien.core.evaluation.audit.originals import Original, read_original
from mien.core.evaluation.audit.outputs import Output, Searched, search_output
from mien.core.evaluation.audit.pictures import Pictures, Source, pictures_of
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.audit.results import Audit
from mien.core.evaluation.audit.strangers import mark_matches
from mien.core.media.contents import is_plain_text
from mien.core.media.formats import named_as_media

EXTRA_FRAMES = 2  # some tools repeat or drop the last


def audit_media(
    sources: dict[str, Source],
    outputs: list[Output],
    recognizer: Recognizer,
    progress: Progress = quietly,
    for_attacks: bool = False,
) -> Audit:
    """`sources` are the originals, by name."""
    audit, originals = Audit(recognizer), dict[str, Original]()

    def read(name: str, progress: Progress) -> None:
        try:
            originals[name] = read_original(sources[name], recognizer, for_attacks, progress)
        except NotMedia:
            if named_as_media(PurePath(name)):
                raise

    def search(output: Output, progress: Progress) -> Searched | None:
        try:
            pictures = pictures_of(output.source)
        except NotMedia as error:
            if not named_as_media(PurePath(output.name)) and is_plain_text(output.source):
                return None
            raise MienError(f"it may hold pictures, but {error}") from error
        original = originals.get(output.original or "")
        if problem := _gap(output, pictures, original):
            audit.unchecked.setdefault(output.original or output.name, problem)
        searched = search_output(output, pictures, None if problem else original, gallery, progress)
        if output.portrait is not None and not searched.findings:
            raise MienError("no face was found in this portrait, so look at it yourself")
        return searched

    for name, outcome in _each(read, list(sources), progress, "Originals"):
        if isinstance(outcome, str):
            audit.unchecked[name] = f"the original can't be read, so its faces were not looked for: {outcome}"
    gallery = Gallery({name: originals[name] for name in sources if name in originals}, recognizer)
    for output, searched in _each(search, outputs, progress, "Auditing"):
        if isinstance(searched, str):
            audit.unchecked.setdefault(
                output.original or output.name, f"{output.name}: " * bool(output.original) + searched
            )
        elif searched:
            audit.searched.append(searched)
            if searched.for_attacks:
                searched.for_attacks |= originals[str(output.original)].for_attacks
    if gallery.names:
        audit.strangers, audit.bar = mark_matches(audit.searched, gallery)
    return audit


def _each[T, R](
    work: Callable[[T, Progress], R], files: list[T], progress: Progress, label: str
) -> Iterator[tuple[T, R | str]]:
    """With each file, its result or what is wrong with it."""

    def attempt(file: T) -> R | str:
        try:
            return work(file, progress if len(files) == 1 else quietly)
        except ModelError:
            raise
        except (MienError, OSError) as error:
            return in_one_line(error)

    return zip(files, progress(map_each(attempt, files), len(files), label), strict=True)


def _gap(output: Output, pictures: Pictures, original: Original | None) -> str | None:
    """What keeps the audit from looking everywhere in an output."""
    if pictures.has_unread:
        return f"{output.name} holds a second video, a poster or an attachment"
    if output.original is None:
        return None
    if original is None:
        return f"the original of {output.name} is no photo or video in a known format"
    if not original.views:
        return "no face was found in the original, so look at it yourself"
    if original.is_clip != pictures.is_clip:
        return f"one of it and {output.name} is a photo, the other a video"
    if (
        output.portrait is None
        and abs(len(original.shots) - pictures.count) > EXTRA_FRAMES * original.is_clip
    ):
        return f"it has {len(original.shots):,} pages or frames and {output.name} {pictures.count:,}, so they can't be paired"
    return None
