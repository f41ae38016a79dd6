"""The times of a stream's frames or packets, as a player shows them."""

from fractions import Fraction

from av import AVRational
from av.container import InputContainer

# These carry the recorder's own clock, which starts anywhere, and again where recordings are joined.
_RUNNING_CLOCKS = ("mpegts", "mpeg")
_JUMP_BACK_SECONDS, _JUMP_AHEAD_SECONDS = 0.2, 10


def as_fraction(ratio: AVRational | None) -> Fraction:
    """0 where FFmpeg knows none."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


class Clock:
    def __init__(self, container: InputContainer, time_base: Fraction) -> None:
        self._jumps, self._time_base = container.format.name in _RUNNING_CLOCKS, time_base
        self._shift = -round(Fraction(container.start_time or 0, 10**6) / time_base) * self._jumps
        self._last: int | None = None
        self._due = 0

    def time_of(self, stamp: int | None, duration: int) -> int:
        """Each is later than the one before. One without a stamp follows it at once."""
        time = self._due if stamp is None else stamp + self._shift
        if self._last is not None:
            gap = (time - self._due) * self._time_base
            if self._jumps and not -_JUMP_BACK_SECONDS < gap < _JUMP_AHEAD_SECONDS:
                self._shift, time = self._shift + self._due - time, self._due
            time = max(time, self._last + 1)
        self._last, self._due = time, time + duration
        return time
