"""How a source is understood, for the user to check before any photo is read."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO

from mien.core.datasets import archive
from mien.core.datasets.dataset import Options
from mien.core.datasets.entries import is_emotion
from mien.core.datasets.listing import Listing, read_listing

NAMED = 8


def preview(source: Path | BinaryIO, options: Options) -> Listing:
    with archive.opened(source, labels_only=True) as folder:
        return read_listing(folder, options.all_views, options.folders, options.columns)


def describe(listing: Listing) -> list[str]:
    used = [entry for entry in listing.entries if not entry.dropped]
    people = Counter(entry.person for entry in used if entry.person)
    emotions = Counter(entry.emotion for entry in used if entry.emotion)
    lines = [f"Layout: {listing.layout}. Photos: {len(used):,}."]
    lines += [listing.columns.description()] if listing.columns else []
    lines += [f"{e.file} is read as: {e.person or 'nobody'}, {e.emotion or 'no emotion'}." for e in used[:1]]
    lines += [f"People: {_tally(people)}.", f"Emotions: {_tally(emotions)}."]
    if unknown := [label for label in emotions if not is_emotion(label)]:
        lines.append(f"Labels that Mien doesn't know, and keeps apart: {', '.join(unknown[:NAMED])}.")
    if dropped := [entry for entry in listing.entries if entry.dropped]:
        lines.append(f"Left out: {len(dropped):,}, such as {dropped[0].file}: {dropped[0].dropped}.")
    return lines


def _tally(counts: Counter[str]) -> str:
    named = ", ".join(f"{name}: {count:,}" for name, count in counts.most_common(NAMED))
    return f"{len(counts):,} ({named}{', …' * (len(counts) > NAMED)})" if counts else "none"
