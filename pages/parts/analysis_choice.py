"""Choosing which set's landmarks to look at."""

import streamlit as st

from mien.core.analysis.results import Analysis, analysis_names, analysis_of
from mien.core.base.choices import ReferenceFrame
from mien.core.base.errors import MienError
from mien.pages.parts.common import choice, plain

_FRAMES = {
    ReferenceFrame.ALIGNED: "Aligned on eyes and nose",
    ReferenceFrame.BOX: "Within the face's box",
    ReferenceFrame.IMAGE: "Within the whole photo",
}


def chosen_analyses() -> tuple[dict[str, Analysis], ReferenceFrame]:
    """One set, or two to compare. One that can't be scored is left out, with the reason."""
    first, second, third = st.columns(3)
    with first:
        name = choice("Data set", analysis_names(), "data")
    with second:
        other = choice(
            "Compare with",
            ["", *(n for n in analysis_names() if n != name)],
            "versus",
            lambda n: n or "Nothing",
        )
    with third:
        frame = choice(
            "Positions",
            list(ReferenceFrame),
            "frame",
            _FRAMES.__getitem__,
            "Within the whole photo, where a person sat counts as identity.",
        )
    analyses = {}
    with st.container(), st.spinner("Scoring"):
        for chosen in filter(None, (name, other)):
            try:
                analyses[chosen] = analysis_of(chosen, frame)
            except MienError as error:
                st.error(plain(f"{chosen} can't be scored. {error}"))
    if not analyses:
        raise MienError("Choose another data set.")
    return analyses, frame
