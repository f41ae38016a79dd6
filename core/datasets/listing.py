"""The photos and labels of a folder, in whichever layout it has."""

import os
import posixpath
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from mien.core.base.choices import FolderLayout
from mien.core.base.errors import MienError
from mien.core.base.files import files_under
from mien.core.datasets import archive, layouts, manifest
from mien.core.datasets.archive import MAX_FILES
from mien.core.datasets.columns import NONE, ROLES, Chosen, Columns
from mien.core.datasets.entries import Entry
from mien.core.datasets.folders import UnknownLayout as UnknownLayout
from mien.core.datasets.folders import read_folders
from mien.core.media.formats import format_named_by

_NO_PHOTOS = (*manifest.SUFFIXES, ".txt", ".md", ".json", ".npy", ".db", ".ini", ".pdf", ".tem")


@dataclass(frozen=True)
class Listing:
    root: Path  # the folder that file names start from
    layout: str
    entries: list[Entry]  # one for every photo
    columns: Columns | None = None  # of a manifest

    def check_sure(self, roles: Collection[str] = ROLES) -> None:
        for role, doubt in self.columns.doubts.items() if self.columns else ():
            if role in roles:
                raise UnknownLayout(
                    f"{doubt} Call the right column '{role}', or import the set with --{role}-column and its heading or '{NONE}'."
                )


def list_photos(
    source: Path, all_views: bool = False, folders: FolderLayout | None = None
) -> tuple[Path, str, list[Entry]]:
    """For those who need to know only who is who."""
    listing = read_listing(source, all_views, folders, {})
    listing.check_sure(("file", "person"))
    return listing.root, listing.layout, listing.entries


def read_listing(source: Path, all_views: bool, folders: FolderLayout | None, columns: Chosen) -> Listing:
    """`source` is a folder or a manifest."""
    root = (source if source.is_dir() else source.parent).absolute()
    paths = list(islice(files_under(root), MAX_FILES + 1))
    if paths and paths[-1].is_dir():
        raise MienError(f"The folder {paths[-1]} can't be read.")
    files = [path.relative_to(root).as_posix() for path in paths]
    if len(files) > MAX_FILES:
        raise MienError(f"{root} holds more than the limit of {MAX_FILES:,} files.")
    files = [
        file
        for file in files
        if not any(part.startswith((".", "__MACOSX", "~$")) for part in file.split("/"))
    ]
    photos = [file for file in files if not file.lower().endswith(_NO_PHOTOS)]
    table = None if source.is_dir() else source.name
    listing = _recognise(root, files, photos, table, folders, columns)
    if columns and not listing.columns:
        raise MienError(f"Columns were chosen, but the photos are labelled by the {listing.layout} layout.")

    listed = {entry.file for entry in listing.entries}
    unlisted = [file for file in photos if file not in listed and format_named_by(PurePosixPath(file))]
    entries = [
        *(
            replace(e, dropped="") if all_views and e.dropped == layouts.SIDE_VIEW else e
            for e in listing.entries
        ),
        *(Entry(file, dropped=f"it has no place in the {listing.layout} layout") for file in unlisted),
    ]
    return _enclosed(replace(listing, entries=entries))


def _enclosed(listing: Listing) -> Listing:
    """With a root that holds every photo. Outputs are named after these files, so none may start with `..`."""
    outside = [e.file for e in listing.entries if e.file.startswith("../") and e.dropped != manifest.MISSING]
    if not outside:
        return listing
    root = os.path.commonpath(
        [os.path.normpath(listing.root), *(os.path.normpath(listing.root / file) for file in outside)]
    )
    entries = [
        e
        if e.dropped == manifest.MISSING
        else replace(e, file=Path(os.path.relpath(listing.root / e.file, root)).as_posix())
        for e in listing.entries
    ]
    return replace(listing, root=Path(root), entries=entries)


def _recognise(
    root: Path,
    files: list[str],
    photos: list[str],
    chosen: str | None,
    folders: FolderLayout | None,
    columns: Chosen,
) -> Listing:
    if folders and (entries := read_folders(photos, folders)):
        return Listing(root, "folders", entries)
    if folders:
        raise MienError(f"No photo in {root} lies deep enough for the layout {folders}.")
    tables = [
        file for file in files if file.lower().endswith(manifest.SUFFIXES) and "fairface_label_" not in file
    ]
    manifests, not_one = {}, ""
    for table in [chosen] if chosen else tables:
        folder = table.removesuffix(PurePosixPath(table).name)
        try:
            inside = [file.removeprefix(folder) for file in photos if file.startswith(folder)]
            entries, found = manifest.read_manifest(root / table, inside, columns, archive.holds(root))
            entries = [replace(e, file=posixpath.normpath(folder + e.file)) for e in entries]
            manifests[table] = Listing(root, "manifest", entries, found)
        except manifest.NotAManifest as error:
            if chosen:
                raise
            not_one = f" {error}"
    if len(manifests) > 1:
        raise MienError(
            f"{' and '.join(list(manifests)[:2])} are both manifests. Give the one to use in place of the folder."
        )
    for listing in manifests.values():
        return listing

    for name, layout in layouts.PUBLISHED.items():
        try:
            entries = list(layout(root, files))
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise MienError(f"This looks like {name}, but its label files are damaged ({error!r}).") from None
        if len(entries) > len(photos) / 2:
            return Listing(root, name, entries)
    if entries := read_folders(photos):
        return Listing(root, "folders", entries)
    raise UnknownLayout(
        f"No labelled photos were found. Mien reads {', '.join(layouts.PUBLISHED)}, person/emotion/ folders, "
        f"and a CSV or xlsx manifest with the columns file, person and emotion.{not_one}"
    )
