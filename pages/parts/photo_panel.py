"""A photo before and after, with the corrections that a user can make to it."""

from collections import defaultdict
from collections.abc import Callable

import streamlit as st

from mien.core.base.edits import Do, Edit, Place
from mien.core.pipeline.outcomes import Action, Box
from mien.core.pipeline.photo import BY_HAND
from mien.core.workflows.uploads import PageReview, Review, Upload
from mien.pages.parts.box_picker import pick_boxes, pick_face

state = st.session_state


def face_chooser(page: PageReview, key: str) -> str:
    """Covers are renumbered when one goes, so the choice starts afresh and never falls on a cover."""
    chooser = f"face {key} {[face.box for face in page.faces if face.why == BY_HAND]}"
    if state.get(chooser, len(page.faces)) not in (None, *range(len(page.faces))):
        state[chooser] = 0 if page.faces and page.faces[0].why != BY_HAND else None
    return chooser


def show_pictures(page: PageReview, upload: Upload, sheet: int, key: str, in_place: bool) -> None:
    def cover(box: Box) -> None:
        upload.correct(Edit(Do.COVER, box=box, page=sheet))

    covering = in_place and state.get(f"covering {key}")
    before, after = st.columns(2)
    zoom = state.get(f"zoom {key}", 1)
    with before:
        pick_face(page.before, page.size_wh, zoom, f"faces {key}", page.faces, face_chooser(page, key))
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
            pick_boxes(page.after, page.size_wh, zoom, f"boxes {key}", cover)
            st.caption("Drag a box over the face. Zoom in for a small one.")


def show_corrections(page: PageReview, upload: Upload, sheet: int, key: str, in_place: bool) -> None:
    """Each button does one thing and keeps its place, so that a second click can't undo the first."""
    chooser = face_chooser(page, key)

    def place(number: int) -> Place:
        return upload.faces[sheet - 1][number].detection.place(page=sheet)

    def asking(do: Do) -> Callable[[int], None]:
        return lambda number: upload.correct(Edit(do, place(number)))

    def uncover(number: int) -> None:
        upload.edits[:] = [e for e in upload.edits if (e.box, e.page) != (page.faces[number].box, sheet)]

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
        by_hand = face is not None and face.why == BY_HAND
        shown = face is not None and face.action in (Action.LEFT, Action.DISMISSED)
        hidden = face is not None and not (by_hand or shown)
        button("New stand-in", asking(Do.REDRAW), face is not None and face.action is Action.REDRAWN)
        button("Mark as participant", asking(Do.PARTICIPANT), hidden)
        button("Not a face", asking(Do.NOT_A_FACE), hidden)
        if in_place:
            button("Leave it visible", asking(Do.LEAVE), hidden)
        button("Anonymize it again", lambda number: upload.hide_again(place(number)), shown)
        if in_place:
            button("Remove this cover", uncover, by_hand)
            st.toggle("Cover a missed face", key=f"covering {key}")
        st.selectbox("Zoom", (1, 2, 4, 8), format_func="{:.0%}".format, key=f"zoom {key}", width=110)
    numbers = defaultdict(list)
    for number, face in enumerate(page.faces, 1):
        why = {Action.REDRAWN: "redrawn", Action.LEFT: face.why}.get(
            face.action, f"{face.action} ({face.why})"
        )
        why += f", {' and '.join(face.unseen)} unseen" * bool(face.unseen)
        numbers[why].append(f"{number}{' (the participant)' * face.participant}")
    st.caption(" ".join(f"{why.capitalize()}: {', '.join(listed)}." for why, listed in numbers.items()))


def show_photo(key: str, upload: Upload, result: Review, in_place: bool) -> None:
    if not result.pages:
        return
    index = (
        st.number_input("Page", 1, len(result.pages), key=f"page {key}", width=150) - 1
        if len(result.pages) > 1
        else 0
    )
    show_pictures(result.pages[index], upload, index + 1, f"{key} {index}", in_place)
    show_corrections(result.pages[index], upload, index + 1, f"{key} {index}", in_place)
