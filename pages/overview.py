import streamlit as st

from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import CLEAR, PORTRAIT
from mien.core.evaluation.study.faces import faces_of
from mien.core.evaluation.study.report import html_report
from mien.core.evaluation.study.results import RECORDED
from mien.pages.parts.common import choice, errors_shown, heading, next_step, plain
from mien.pages.parts.download import download_button
from mien.pages.parts.study_choice import chosen_study

CARDS = {
    CLEAR: "Untouched.",
    "blur": "What labs do today.",
    "default": "Hair and background stay, and can link photos of one sitting.",
    PORTRAIT: "Only the invented face. For publishing.",
}

heading(
    "Does it work?",
    "Mien gives each face to an invented person who wears the same expression. This is what stays, and what goes.",
)
with errors_shown():
    picture, options = st.columns([3, 1], gap="large")
    with options:
        study = chosen_study()
        dataset = choice("Data set", study.datasets, "tested")
        originals = study.name != RECORDED and st.checkbox("Put original faces in the report")
        download_button(
            "Download the report", lambda: html_report(study, originals), "mien-report.html", primary=True
        )
    picture.image(
        *faces_of(study.name, next(c for c in study.cells if c.method == "default"), originals=False),
        output_format="JPEG",
    )

    points = tables.points(study, dataset).set_index("method")
    for column, (method, note) in zip(st.columns(4, border=True), CARDS.items(), strict=True):
        point = points.loc[method]
        column.write(f"**{point.title}**")
        with column.container(horizontal=True):
            st.metric("Emotion read", f"{point.emotion:.0f}%")
            st.metric("Person named", f"{point.identity:.0f}%")
        column.caption(note)
    st.write(
        f"Measured on {point.people} people by judges and attackers that were tested on photos they had not seen. “Person named” is the "
        f"most successful attacker's rate. Guessing reads {point.emotion_chance:.0f}% of the emotions and names {point.identity_chance:.0f}% of the people."
    )
    st.caption(plain(" ".join([*tables.weaknesses(study, dataset), study.provenance()])))
    next_step("anonymize", "try it on a photo")
