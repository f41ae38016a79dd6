"""Pictures on which the user clicks faces, or drags rectangles.

A chart's selection is lost when its picture changes, and holds only the last drag. This component
stays in place through a redraw, and reports all its drags each time.
"""

import base64
from collections.abc import Callable

import streamlit as st

from mien.core.base.models import ASSETS
from mien.core.pipeline.outcomes import Box, FaceOutcome


def pick_boxes(
    jpeg: bytes, size_wh: tuple[int, int], zoom: int, key: str, on_box: Callable[[Box], None]
) -> None:
    def take_new() -> None:
        taken = st.session_state.setdefault("drags taken", set())
        for drag in st.session_state[key]["drags"] or []:
            if drag["id"] not in taken:
                taken.add(drag["id"])
                left, top, right, bottom = map(int, drag["box"])
                on_box((left, top, right, bottom))

    _picker("box_picker")(key=key, data=_picture(jpeg, size_wh, zoom), on_drags_change=take_new)


def pick_face(
    jpeg: bytes, size_wh: tuple[int, int], zoom: int, key: str, faces: list[FaceOutcome], chooser: str
) -> None:
    """`chooser` is the key of the chosen face's number. A click names a box, since covers are renumbered."""

    def choose() -> None:
        clicked = st.session_state[key].get("clicked")
        for number, face in enumerate(faces):
            if clicked and list(face.box) == clicked["box"]:
                st.session_state[chooser] = number

    boxes = [{"box": face.box, "action": face.action} for face in faces]
    data = _picture(jpeg, size_wh, zoom) | {"faces": boxes, "chosen": st.session_state[chooser]}
    _picker("face_picker")(key=key, data=data, on_clicked_change=choose)


def _picker(name: str) -> Callable[..., object]:
    return st.components.v2.component(
        name, js=(ASSETS / f"{name}.js").read_text("utf-8"), isolate_styles=False
    )


def _picture(jpeg: bytes, size_wh: tuple[int, int], zoom: int) -> dict[str, object]:
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return {"source": source, "size": size_wh, "zoom": zoom}
