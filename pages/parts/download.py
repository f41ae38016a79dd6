"""A download that is always of the settings on screen.

`st.download_button` serves what the last finished run gave it, also while a newer one draws. A plain button's
click carries the value of every widget, so the file is made in the run that the click starts.
"""

import json
import mimetypes
import secrets
from collections.abc import Callable

import streamlit as st
from streamlit import runtime


def download_button(
    label: str, content: Callable[[], bytes | str], file_name: str, primary: bool = False, key: str = ""
) -> None:
    key = f"download {key or label + file_name}"
    with st.container(width="content", gap=None):
        if not st.button(label, key=key, type="primary" if primary else "secondary"):
            return
        made = content()
        url = runtime.get_instance().media_file_mgr.add(
            made.encode() if isinstance(made, str) else made,
            mimetypes.guess_type(file_name)[0] or "application/octet-stream",
            key,
            file_name,
            is_for_static_download=True,
        )
        # A script runs again only if its text is new, hence the id.
        link = json.dumps({"href": f".{url}", "download": "", "id": secrets.token_hex(8)})
        st.html(
            f"<script>Object.assign(document.createElement('a'), {link}).click()</script>",
            width="content",
            unsafe_allow_javascript=True,
        )
