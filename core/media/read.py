"""Opening a file as a photo or as a clip, by its content."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mien.core.base.arrays import Rgb
from mien.core.base.errors import MienError, NotMedia
from mien.core.media.contents import Source, check_not_wrapped, opened
from mien.core.media.images import Animated, Photo, open_photo, read_photo

if TYPE_CHECKING:
    from mien.core.media.clips import Clip


def read_media(source: Source) -> Photo | Clip:
    check_not_wrapped(source)
    try:
        with opened(source) as file:
            return read_photo(file)
    except NotMedia as error:
        # PyAV takes a third as long to import as a photo to anonymize.
        from mien.core.media.animations import Animation
        from mien.core.media.clips import Clip

        animated = isinstance(error, Animated) and error.kind != "GIF"
    return Animation(source) if animated else Clip(source)


def clip_kind(path: Path) -> str | None:
    """By its header alone, the format of a clip. None for a photo, and for what can't be read."""
    with suppress(MienError, OSError):
        if not path.is_file():
            return None
        check_not_wrapped(path)
        try:
            with opened(path) as file:
                open_photo(file)
        except Animated as animated:
            return animated.kind
        except NotMedia:
            from mien.core.media.containers import container_of, kind_of

            with container_of(path) as container:
                return kind_of(container)
    return None


def read_rgb(path: Path) -> Rgb:
    """A photo's first page, or a clip's middle frame."""
    media = read_media(path)
    return media.pages[0].rgb if isinstance(media, Photo) else media.middle()
