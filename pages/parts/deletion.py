"""Deleting an item of a shelf, after a confirmation that names it."""

import streamlit as st

from mien.core.base.shelves import Shelf
from mien.pages.parts.common import plain


def delete_button(shelf: Shelf, name: str) -> None:
    """The keys are this very item's, so neither the open confirmation nor a late click passes to another."""
    key = f"delete {shelf.version(name)}"
    # Fetched first: any use of the session's state can end the run, if another click is waiting.
    deleted = st.session_state.setdefault("deleted", {})
    with st.popover("Delete", key=key):
        if st.button(f"Delete the {shelf.noun} “{plain(name)}” for good", key=f"{key} for good"):
            shelf.delete(name)
            deleted[shelf.part] = name
            st.rerun()


def show_deleted(shelf: Shelf) -> None:
    name = st.session_state.get("deleted", {}).get(shelf.part)
    if name and not shelf.has(name):
        st.success(f"Deleted the {shelf.noun} “{plain(name)}”.")
