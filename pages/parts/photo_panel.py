"""A photo before and after, with the corrections that a user can make to it."""

import streamlit as st

from core.anonymize.image import Edits
from core.anonymize.outcomes import Action
from core.anonymize.review import PageReview, Review
from core.anonymize.upload import Upload
from pages.parts.box_picker import pick_box

state = st.session_state


def show_pictures(page: PageReview, edits: Edits, key: str) -> None:
    covering = page.after is not None and state.get(f"covering {key}")
    before, after = st.columns(2)
    before.image(page.before, "Before", width="stretch", output_format="JPEG")
    with after:
        if page.after is None:
            st.image(
                page.portraits,
                [f"Portrait {n + 1}" for n in range(len(page.portraits))],
                output_format="JPEG",
            )
        elif not covering:
            st.image(page.after, "After", width="stretch", output_format="JPEG")
        elif box := pick_box(page.after, page.size_wh, f"box {key} {edits.boxes} {state.get('undone', 0)}"):
            edits.boxes.append(box)
            st.rerun()
        else:
            st.caption("Drag a box over the face.")


def show_corrections(page: PageReview, edits: Edits, key: str) -> None:
    def redraw(indices: list[int]) -> None:
        edits.redraws |= {index: edits.redraws.get(index, 0) + 1 for index in indices}

    def uncover(index: int) -> None:
        del edits.boxes[index - len(page.faces)]
        state.undone = state.get("undone", 0) + 1

    labels = [
        f"{n}: {face.action}" + f" ({face.why})" * (face.action is not Action.REDRAWN)
        for n, face in enumerate(page.faces, 1)
    ]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if page.faces:
            number = st.selectbox(
                "Face",
                range(len(labels)),
                format_func=lambda i: f"Face {i + 1}",
                key=f"face {key}",
                width=150,
            )
            face = page.faces[number]
            if face.confidence is None:
                st.button("Remove this cover", on_click=uncover, args=[number])
            else:
                st.button(
                    "New stand-in",
                    on_click=redraw,
                    args=[[number]],
                    disabled=face.action is not Action.REDRAWN,
                )
                if page.after is not None:
                    label = "Anonymize it again" if number in edits.left else "Leave it visible"
                    st.button(label, on_click=edits.left.symmetric_difference_update, args=[{number}])
        if page.after is not None:
            st.toggle("Cover a missed face", key=f"covering {key}")
    st.caption(" · ".join(labels))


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
