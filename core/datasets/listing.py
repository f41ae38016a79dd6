"""The photos and labels of a folder, in whichever layout it has."""

from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from mien.core.base.choices import FolderLayout
from mien.core.base.errors import MienError
from mien.core.base.files import files_under
from mien.core.datasets import layouts, manifest
from mien.core.datasets.entries import Entry
from mien.core.datasets.folders import UnknownLayout as UnknownLayout
from mien.core.datasets.folders import read_folders
from mien.core.media.formats import format_named_by

MAX_FILES = 2_000_000
_NO_PHOTOS = (*manifest.SUFFIXES, ".txt", ".md", ".json", ".npy", ".db", ".ini", ".pdf", ".tem")


def list_photos(
    source: Path, all_views: bool = False, folders: FolderLayout | None = None
) -> tuple[Path, str, list[Entry]]:
    """The folder that file names start from, the layout's name, and an entry for every photo.

    `source` is a folder or a manifest.
    """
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
    layout, entries = _recognise(root, files, photos, None if source.is_dir() else source.name, folders)

    listed = {entry.file for entry in entries}
    unlisted = [file for file in photos if file not in listed and format_named_by(PurePosixPath(file))]
    entries += [Entry(file, dropped=f"it has no place in the {layout} layout") for file in unlisted]
    return (
        root,
        layout,
        [replace(e, dropped="") if all_views and e.dropped == layouts.SIDE_VIEW else e for e in entries],
    )


def _recognise(
    root: Path, files: list[str], photos: list[str], chosen: str | None, folders: FolderLayout | None
) -> tuple[str, list[Entry]]:
    if folders and (entries := read_folders(photos, folders)):
        return "folders", entries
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
            manifests[table] = [
                replace(e, file=folder + e.file) for e in manifest.read_manifest(root / table, inside)
            ]
        except manifest.NotAManifest as error:
            if chosen:
                raise
            not_one = f" {error}"
    if len(manifests) > 1:
        raise MienError(
            f"{' and '.join(list(manifests)[:2])} are both manifests. Give the one to use in place of the folder."
        )
    for entries in manifests.values():
        return "manifest", entries

    for name, layout in layouts.PUBLISHED.items():
        try:
            entries = list(layout(root, files))
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise MienError(f"This looks like {name}, but its label files are damaged ({error!r}).") from None
        if len(entries) > len(photos) / 2:
            return name, entries
    if entries := read_folders(photos):
        return "folders", entries
    raise UnknownLayout(
        f"No labelled photos were found. Mien reads {', '.join(layouts.PUBLISHED)}, person/emotion/ folders, "
        f"and a CSV or xlsx manifest with the columns file, person and emotion.{not_one}"
    )
