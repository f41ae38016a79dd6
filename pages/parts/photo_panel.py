"""A photo before and after, with the corrections that a user can make to it."""

from collections import defaultdict
from collections.abc import Callable

import streamlit as st

from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.photo import Edits
from mien.core.workflows.uploads import PageReview, Review, Upload
from mien.pages.parts.box_picker import pick_boxes, pick_face

state = st.session_state


def face_chooser(page: PageReview, edits: Edits, key: str) -> str:
    """Covers are renumbered when one goes, so the choice starts afresh and never falls on a cover."""
    chooser = f"face {key} {edits.boxes}"
    if state.get(chooser, len(page.faces)) not in (None, *range(len(page.faces))):
        state[chooser] = 0 if page.faces and page.faces[0].box not in edits.boxes else None
    return chooser


def show_pictures(page: PageReview, edits: Edits, key: str) -> None:
    covering = page.after is not None and state.get(f"covering {key}")
    before, after = st.columns(2)
    zoom = state.get(f"zoom {key}", 1)
    with before:
        pick_face(page.before, page.size_wh, zoom, f"faces {key}", page.faces, face_chooser(page, edits, key))
        st.caption("Before. Click a face to choose it.", text_alignment="center")
    with after:
        if page.after is None:
            st.image(
                page.portraits,
                [f"Face {number}" for number in page.portrayed],
                output_format="JPEG",
            )
        elif not covering:
            st.image(page.after, "After", width="stretch", output_format="JPEG")
        else:
            pick_boxes(page.after, page.size_wh, zoom, f"boxes {key}", edits.boxes.append)
            st.caption("Drag a box over the face. Zoom in for a small one.")


def show_corrections(page: PageReview, edits: Edits, key: str) -> None:
    """Each button does one thing and keeps its place, so that a second click can't undo the first."""
    chooser = face_chooser(page, edits, key)

    def redraw(number: int) -> None:
        edits.redraws[number] = edits.redraws.get(number, 0) + 1

    def uncover(number: int) -> None:
        edits.boxes[:] = [box for box in edits.boxes if box != page.faces[number].box]

    def button(label: str, act: Callable[[int], None], applies: bool) -> None:
        def act_on_chosen() -> None:
            if (number := state.get(chooser)) is not None:
                act(number)

        st.button(label, key=f"{label} {chooser}", on_click=act_on_chosen, disabled=not applies)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox(
            "Face",
            range(len(page.faces)),
            None,
            format_func=lambda i: f"Face {i + 1}",
            key=chooser,
            placeholder="Choose",
            width=150,
        )
        face = None if number is None else page.faces[number]
        by_hand = face is not None and face.box in edits.boxes
        button("New stand-in", redraw, face is not None and face.action is Action.REDRAWN)
        if page.after is not None:
            button(
                "Leave it visible",
                edits.left.add,
                face is not None and not by_hand and number not in edits.left,
            )
            button("Anonymize it again", edits.left.discard, number in edits.left)
            button("Remove this cover", uncover, by_hand)
            st.toggle("Cover a missed face", key=f"covering {key}")
        st.selectbox("Zoom", (1, 2, 4, 8), format_func="{:.0%}".format, key=f"zoom {key}", width=110)
    numbers = defaultdict(list)
    for number, face in enumerate(page.faces, 1):
        why = {Action.REDRAWN: "redrawn", Action.LEFT: face.why}.get(
            face.action, f"{face.action} ({face.why})"
        )
        numbers[why].append(str(number))
    st.caption(" ".join(f"{why.capitalize()}: {', '.join(listed)}." for why, listed in numbers.items()))


def show_photo(key: str, upload: Upload, result: Review) -> None:
    if not result.pages:
        return
    index = (
        st.number_input("Page", 1, len(result.pages), key=f"page {key}", width=150) - 1
        if len(result.pages) > 1
        else 0
    )
    show_pictures(result.pages[index], upload.edits[index], f"{key} {index}")
    show_corrections(result.pages[index], upload.edits[index], f"{key} {index}")
