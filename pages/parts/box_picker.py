"""A picture on which the user drags rectangles.

A chart's selection is lost when its picture changes, and holds only the last drag. This component
stays in place through a redraw, and reports all its drags each time.
"""

import base64
from collections.abc import Callable

import streamlit as st

from mien.core.base.models import ASSETS
from mien.core.pipeline.outcomes import Box


def pick_boxes(jpeg: bytes, size_wh: tuple[int, int], key: str, on_box: Callable[[Box], None]) -> None:
    def take_new() -> None:
        taken = st.session_state.setdefault("drags taken", set())
        for drag in st.session_state[key]["drags"] or []:
            if drag["id"] not in taken:
                taken.add(drag["id"])
                left, top, right, bottom = map(int, drag["box"])
                on_box((left, top, right, bottom))

    picker = st.components.v2.component(
        "box_picker", js=(ASSETS / "box_picker.js").read_text("utf-8"), isolate_styles=False
    )
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    picker(key=key, data={"source": source, "size": size_wh}, on_drags_change=take_new)
