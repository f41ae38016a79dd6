"""Adding a data set: how it is understood, the user's corrections, and the import."""

import io
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import streamlit as st

from mien.core.base.choices import FolderLayout
from mien.core.base.edits import parse_edits
from mien.core.base.pools import Progress
from mien.core.datasets import sources, store
from mien.core.datasets.columns import NONE, ROLES
from mien.core.datasets.dataset import Dataset, Options
from mien.core.datasets.listing import Listing
from mien.core.datasets.preview import describe, preview
from mien.core.jobs import tasks
from mien.pages.parts import address
from mien.pages.parts.common import errors_shown, plain, typed_path

state = st.session_state
IMPORT = "import task"
ROWS_SHOWN = 1000


def open_finished_import() -> None:
    """The form is emptied only by a success, so that a mistake can be mended."""
    task = state.get(IMPORT)
    if task and not task.active:
        del state[IMPORT]
        if task.result:
            address.remember("data", task.result)
            _clear("path", "zip", "name", "edits")


def import_form() -> None:
    typed = st.text_input(
        "Folder, zip or manifest on this computer",
        placeholder="~/faces/jaffe",
        key=_key("path"),
        on_change=_clear,
        args=["zip"],
        persist_state="session",
    ).strip()
    upload = st.file_uploader("Or upload a zip", type="zip", key=_key("zip"), on_change=_clear, args=["path"])
    form = f"{_key('path')} {typed} {upload and upload.file_id}"  # corrections hold for one source
    name = st.text_input("Name", placeholder="By default, the folder's or the zip's", key=_key("name"))
    if not (typed or upload):
        st.caption(
            "Mien knows Yale, JAFFE, KDEF, CK+, London, FairFace and FDF by their layout. Any other set needs "
            "`person/emotion/` folders, or a CSV or xlsx manifest with the columns `file`, `person` and `emotion`."
        )
        return
    path = Path(upload.name) if upload else typed_path(typed)
    source = io.BytesIO(upload.getvalue()) if upload else path
    reading, corrections = st.container(), st.container()
    all_views = st.checkbox("Use the side views of London and KDEF too")
    keep_duplicates = st.checkbox("Keep copies of one picture, as the thesis does")
    filtered = st.checkbox(
        "Keep only faces with 95% of their landmarks in the face's box (always on for FDF)", wrap=True
    )
    edits = st.file_uploader(
        "Edits that mark the participant, where a file shows several people", type="json", key=_key("edits")
    )
    columns = {role: heading for role in ROLES if (heading := state.get(f"{role} {form}"))}
    options = Options(
        all_views, keep_duplicates, 0.95 if filtered else None, state.get(f"layout {form}"), columns
    )
    sure = False
    with reading, errors_shown():
        listing = preview(source, options)
        state.headings = form, listing.columns.header if listing.columns else []
        sure = _show_reading(listing)
    with corrections:
        _ask_corrections(form)
    if st.button("Import", type="primary", disabled=not sure) and sure:
        name = store.free_name(name or store.default_name(path))
        corrected = parse_edits(edits.getvalue(), edits.name) if edits else []
        _start(name, lambda progress: store.import_dataset(source, name, options, progress, corrected))


def other_sources() -> None:
    st.write(f"**London** is open: 102 people, neutral and smiling. {sources.LONDON_CREDIT}.")
    if st.button("Download London", help="This contacts github.com."):
        _start(store.free_name("London"), sources.download_london)
    links = ", ".join(f"[{name}]({url})" for name, url in sources.GATED.items())
    st.write(f"Request these from their makers: {links}.")


def _show_reading(listing: Listing) -> bool:
    st.write("**How Mien reads it**")
    st.text("\n".join(describe(listing)))
    rows = [(e.file, e.person, e.emotion, e.dropped) for e in listing.entries[:ROWS_SHOWN]]
    table = pd.DataFrame(rows, columns=["File", "Person", "Emotion", "Left out, since"])
    st.dataframe(table, hide_index=True, height=180)
    doubts = listing.columns.doubts if listing.columns else {}
    for role, doubt in doubts.items():
        st.warning(f"{plain(doubt)} Choose the {role}'s column below.")
    return not doubts


def _ask_corrections(form: str) -> None:
    known_for, headings = state.get("headings", (None, []))
    headings = list(filter(None, headings)) if known_for == form else []
    with st.container(horizontal=True):
        for role in ROLES if headings or known_for != form else ():
            st.selectbox(
                f"Column of the {role}",
                [*headings, *[NONE] * (role != "file")],
                index=None,
                key=f"{role} {form}",
                placeholder="By its heading",
                accept_new_options=not headings,
            )
    st.selectbox(
        "Layout of the folders",
        list(FolderLayout),
        index=None,
        key=f"layout {form}",
        placeholder="By default, told by the names",
        help="What the last names of a photo's path stand for. `emotion/person` reads `happy/Ada.jpg`.",
    )


def _start(name: str, work: Callable[[Progress], Dataset]) -> None:
    state[IMPORT] = tasks.start(IMPORT, f"Import of {name}", lambda progress: work(progress).name)


def _key(field: str) -> str:
    return f"import {field} {state.get(f'cleared {field}', 0)}"


def _clear(*fields: str) -> None:
    """An uploader is emptied only by a new key."""
    for field in fields:
        state[f"cleared {field}"] = state.get(f"cleared {field}", 0) + 1
