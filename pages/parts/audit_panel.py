"""The audit of one file on the Anonymize page."""

import pandas as pd
import streamlit as st

from mien.core.workflows.uploads import Review, Upload, pictures_among
from mien.pages.parts.common import plain, show_verdict, with_progress

_TITLES = {
    "file": None,
    "seconds": "Seconds",
    "face": "Face",
    "similarity": "Like the face it replaces",
    "matches": "Still matches",
    "expression": None,
    "output": None,
    "nearest": None,
    "highest": "Like any original face",
}


def show_agreement(agreement: pd.DataFrame, readings: pd.DataFrame) -> None:
    listing, plot = st.columns([2, 3], gap="large")
    listing.dataframe(agreement, hide_index=True, placeholder="still")
    with plot:
        measure = st.selectbox("Measure", agreement.measure, agreement.measure.tolist().index("jawOpen"))
        values = readings.xs(measure, axis="columns", level=1).reset_index()
        if values.seconds.isna().all():
            st.scatter_chart(values, x="original", y="copy")
            return
        person = st.selectbox("Of person", values.person.unique()) if values.person.nunique() > 1 else None
        theirs = values if person is None else values[values.person == person]
        st.line_chart(
            theirs, x="seconds", y=["original", "copy"], y_label=measure, color=["#555555", "#d55e00"]
        )


def show_audit(upload: Upload, result: Review, portraits: bool) -> None:
    if not result.files or not st.toggle(
        "Audit this file", help="The first audit downloads the SFace recogniser."
    ):
        return
    from mien.core.evaluation.audit import recognizers
    from mien.core.evaluation.audit.media import audit_media
    from mien.core.evaluation.audit.outputs import Output

    own = st.file_uploader("Your own recogniser (ONNX, optional)", type="onnx")
    audited, own_id, *_ = st.session_state.get("audit", (None, None))
    if audited is not result or own_id != (own and own.file_id):
        with st.spinner("Auditing"):
            default = st.cache_resource(show_spinner=False)(recognizers.best_recognizer)
            recognizer = recognizers.from_onnx(own.getvalue(), own.name) if own else default()
            outputs = [
                Output(name, result.files[name], upload.name, index if portraits else None)
                for index, name in enumerate(pictures_among(result.files))
            ]
            audit = audit_media({upload.name: upload.content}, outputs, recognizer, with_progress)
        st.session_state.audit = result, own and own.file_id, audit
    *_, audit = st.session_state.audit
    show_verdict(audit.verdict, [audit.summary(), *audit.lines()])
    if len(audit.readings):
        show_agreement(audit.agreement_table(), audit.readings)
    st.dataframe(audit.face_table(), hide_index=True, column_config=_TITLES, placeholder="can't be read")
    st.caption(plain(audit.recognizer.notice()))
