"""The audit of one photo on the Anonymize page."""

import streamlit as st

from core.anonymize.review import Review
from core.anonymize.upload import Upload
from pages.parts.common import plain


def show_audit(upload: Upload, result: Review, portraits: bool) -> None:
    if not result.files or not st.toggle(
        "Audit this photo", help="The first audit downloads the SFace recogniser."
    ):
        return
    from core.audit import recognizers
    from core.audit.upload import audit_upload

    own = st.file_uploader("Your own recogniser (ONNX, optional)", type="onnx")
    with st.spinner("Auditing"):
        recognizer = (
            recognizers.from_onnx(own.getvalue(), own.name)
            if own
            else st.cache_resource(show_spinner=False)(recognizers.best_recognizer)()
        )
        audit = audit_upload(upload, result.files, portraits, recognizer)
    table = audit.face_table()
    (st.error if table.matches.any() else st.write)(audit.summary())
    titles = {
        "file": None,
        "face": "Face",
        "similarity": "Similarity",
        "matches": "Still matches",
        "expression": "Expression agrees, %",
    }
    st.dataframe(table, hide_index=True, column_config=titles, placeholder="can't be read")
    (st.warning if recognizer.steered else st.caption)(plain(recognizer.notice()))
