"""Choosing what to replace, and how."""

from functools import partial

import streamlit as st

from mien.core.analysis.landmark_sets import landmark_set_names
from mien.core.base.choices import CoverName, Method
from mien.core.base.keys import Key
from mien.core.jobs.runs import Run, usable_runs
from mien.core.pipeline.settings import Settings
from mien.core.workflows.anonymizing import make_settings
from mien.pages.parts.common import choice

COVERS = {
    CoverName.FACE: ("The face", "Hair, body and background stay, and can still tell who it is."),
    CoverName.PORTRAIT: (
        "Everything: portraits",
        "Only the invented faces come out. Choose this to publish a data set.",
    ),
    CoverName.SCENE: (
        "Everything: a drawn scene",
        "Invented heads on plain bodies, in their places. Gestures stay, and no pixel does.",
    ),
}
METHODS = {
    Method.DEFAULT: "Invented person",
    Method.LANDMARKS: "From chosen landmarks (the thesis's method)",
    Method.GREY: "Grey mask (control)",
    Method.BLUR: "Blur (control)",
    Method.PIXELATE: "Pixelation (control)",
}


def chosen_settings() -> Settings:
    captions = [caption for _, caption in COVERS.values()]
    cover = choice(
        "What to replace",
        list(COVERS),
        "cover",
        lambda c: COVERS[c][0],
        widget=partial(st.radio, captions=captions),
    )
    # Not kept in the URL, so that no link can open the page on a method that protects no one.
    method = st.selectbox(
        "Method", list(METHODS), format_func=METHODS.__getitem__, key="anonymizer", persist_state="session"
    )
    model, landmarks, privacy = None, None, 0.0
    if method is Method.DEFAULT:
        meaning = (
            "At 0 the whole expression is kept. At 1, only the pose, the parting of the lips and the smile."
        )
        privacy = choice(
            "Expression or privacy", [0, 0.25, 0.5, 0.75, 1], "privacy", help=meaning, widget=st.select_slider
        )
    if method in (Method.DEFAULT, Method.LANDMARKS) and (runs := usable_runs()):
        model = st.selectbox(
            "Model",
            [None, *runs],
            format_func=lambda name: name or "The default model",
            key="model",
            persist_state="session",
        )
    if method is Method.LANDMARKS:
        own = [""] if model and Run.load(model).weights else []
        name = choice(
            "Landmark set", [*own, *landmark_set_names()], "landmarks", lambda n: n or "The run's own"
        )
        landmarks = name or None
    if method is not Method.DEFAULT:
        st.warning("This method is for comparison. People can still be recognised in its output.")
    measures = st.checkbox("Add a CSV of pose, gaze and blendshapes", key="measures", persist_state="session")
    key = st.session_state.setdefault("key", Key())
    return make_settings(cover, key, method, model, landmarks, privacy, measures=measures)
