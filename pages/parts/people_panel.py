"""The people of a clip, and the corrections that a user can make to it."""

import streamlit as st

from mien.core.base.edits import Do, Edit, Place
from mien.core.pipeline.outcomes import Box, TrackOutcome
from mien.core.workflows.uploads import ClipReview, Upload
from mien.pages.parts.box_picker import pick_boxes

SHOWN = 60


def show_people(key: str, upload: Upload, clip: ClipReview, in_place: bool) -> None:
    people = {person.track: person for person in sorted(clip.people, key=lambda person: person.track)}
    with st.container(horizontal=True):
        for number in list(people)[:SHOWN]:
            st.image(clip.pictures[number], _caption(people[number]), width=120, output_format="JPEG")
    # An edit can renumber the people, so each starts the choice afresh.
    version = f"{key} {upload.edits}"

    def choose(label: str, numbers: list[int]) -> Place | None:
        number = st.selectbox(
            label, numbers, None, "Person {}".format, f"{label} {version}", placeholder="Choose", width=150
        )
        return None if number is None else Place(**people[number].face)

    def button(label: str, edit: Edit, possible: bool = True) -> None:
        st.button(
            label,
            f"{label} {version}",
            on_click=upload.correct,
            args=[edit],
            disabled=not (edit.face and possible),
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        face = choose("Correct", list(people))
        button("Mark as participant", Edit(Do.PARTICIPANT, face))
        if in_place:
            button("Leave visible", Edit(Do.LEAVE, face))
        button("Not a face", Edit(Do.NOT_A_FACE, face))
        button("New stand-in", Edit(Do.REDRAW, face))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        other = choose("Is the same as", list(people))
        button("Join", Edit(Do.JOIN, face, other), other not in (None, face))
        start = st.number_input(
            "Is another from, s", 0.0, clip.seconds, step=0.1, key=f"split {version}", width=170
        )
        button("Split", Edit(Do.SPLIT, face, start=start), face is not None and start > face.seconds)
    if in_place and st.toggle("Cover a region", key=f"covering {key}"):
        _cover_region(key, upload, clip)


def _cover_region(key: str, upload: Upload, clip: ClipReview) -> None:
    whole = 0.0, round(clip.seconds + 0.05, 1)
    start, end = st.slider("From and to, s", *whole, whole, 0.1, key=f"span {key}")

    def cover(box: Box) -> None:
        upload.correct(Edit(Do.COVER, box=box, start=start, end=end))

    with st.container(width=720):
        pick_boxes(*upload.still(start), 1, f"boxes {key}", cover)
    st.caption("This is the original at the start of that span. Drag a box over what is to be covered.")


def _caption(person: TrackOutcome) -> str:
    who = f"Person {person.track}" + ", the participant" * person.participant
    return f"{who}: {person.action}, {person.start:.1f} to {person.end:.1f} s"
