"""The audit of one file on the Anonymize page."""

import streamlit as st

from core.anonymize.review import Review
from core.anonymize.upload import Upload
from pages.parts.common import plain, with_progress

_TITLES = {
    "file": None,
    "seconds": "Seconds",
    "face": "Face",
    "similarity": "Like the face it replaces",
    "matches": "Still matches",
    "expression": "Expression agrees, %",
    "output": None,
    "nearest": None,
    "highest": "Like any original face",
}


def show_audit(upload: Upload, result: Review, portraits: bool) -> None:
    if not result.files or not st.toggle(
        "Audit this file", help="The first audit downloads the SFace recogniser."
    ):
        return
    from core.audit import recognizers
    from core.audit.media import audit_media
    from core.audit.outputs import Output
    from core.audit.verdict import Verdict

    own = st.file_uploader("Your own recogniser (ONNX, optional)", type="onnx")
    audited, own_id, *_ = st.session_state.get("audit", (None, None))
    if audited is not result or own_id != (own and own.file_id):
        with st.spinner("Auditing"):
            default = st.cache_resource(show_spinner=False)(recognizers.best_recognizer)
            recognizer = recognizers.from_onnx(own.getvalue(), own.name) if own else default()
            outputs = [
                Output(name, content, upload.name, index if portraits else None)
                for index, (name, content) in enumerate(result.files.items())
            ]
            audit = audit_media({upload.name: upload.content}, outputs, recognizer, with_progress)
        st.session_state.audit = result, own and own.file_id, recognizer, audit
    *_, recognizer, audit = st.session_state.audit
    show = {Verdict.PASSED: st.success, Verdict.FAILED: st.error, Verdict.NOT_VERIFIED: st.warning}
    lines = [
        audit.summary(),
        *audit.match_lines(),
        *(f"Not checked: {why}" for why in audit.unchecked.values()),
    ]
    show[audit.verdict]("\n\n".join(map(plain, lines)))
    st.dataframe(audit.face_table(), hide_index=True, column_config=_TITLES, placeholder="can't be read")
    st.caption(plain(recognizer.notice()))
