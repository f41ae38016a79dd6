"""The audit of one file on the Anonymize page."""

import streamlit as st

from core.anonymize.review import Review
from core.anonymize.upload import Upload
from pages.parts.common import plain, with_progress

_TITLES = {
    "file": None,
    "seconds": "Seconds",
    "face": "Face",
    "similarity": "Similarity",
    "matches": "Still matches",
    "expression": "Expression agrees, %",
}


def show_audit(upload: Upload, result: Review, portraits: bool) -> None:
    if not result.files or not st.toggle(
        "Audit this file", help="The first audit downloads the SFace recogniser."
    ):
        return
    from core.audit import recognizers
    from core.audit.folders import Audit
    from core.audit.media import audit_media

    own = st.file_uploader("Your own recogniser (ONNX, optional)", type="onnx")
    audited, own_id, *_ = st.session_state.get("audit", (None, None))
    if audited is not result or own_id != (own and own.file_id):
        with st.spinner("Auditing"):
            default = st.cache_resource(show_spinner=False)(recognizers.best_recognizer)
            recognizer = recognizers.from_onnx(own.getvalue(), own.name) if own else default()
            faces = audit_media(
                upload.content, list(result.files.values()), portraits, recognizer, False, with_progress
            )
        st.session_state.audit = result, own and own.file_id, recognizer, Audit({upload.name: faces})
    *_, recognizer, audit = st.session_state.audit
    table = audit.face_table()
    (st.error if table.matches.any() else st.write)(audit.summary())
    st.dataframe(table, hide_index=True, column_config=_TITLES, placeholder="can't be read")
    (st.warning if recognizer.steered else st.caption)(plain(recognizer.notice()))
