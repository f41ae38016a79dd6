"""Undoing, saving and loading the corrections of the Anonymize page."""

import streamlit as st

from mien.core.workflows.uploads import Upload, load_edits, saved_edits
from mien.pages.parts.common import errors_shown
from mien.pages.parts.download import download_button

state = st.session_state


def take_loaded_edits(uploads: list[Upload]) -> None:
    """Before the files are drawn. The uploader is then emptied, so that it overrides no later correction."""
    if file := state.get(_uploader()):
        state.edits_loaded = state.get("edits_loaded", 0) + 1
        with errors_shown():
            load_edits(uploads, file.getvalue(), file.name)


def show_edits(shown: Upload, uploads: list[Upload]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if shown.edits:
            # Its key changes with each click, so that a double click undoes one edit.
            label = f"Undo the last edit ({shown.edits[-1].do})"
            st.button(label, f"undo {len(shown.edits)}", on_click=shown.edits.remove, args=[shown.edits[-1]])
        if any(upload.edits for upload in uploads):
            download_button("Save the edits", lambda: saved_edits(uploads), "edits.json")
        with st.popover("Load edits"):
            st.file_uploader("A file of edits", type="json", key=_uploader())


def _uploader() -> str:
    return f"edits file {state.get('edits_loaded', 0)}"
