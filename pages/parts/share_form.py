"""Writing an anonymized copy of a data set."""

import streamlit as st

from mien.core.base.choices import CoverName, Verdict
from mien.core.base.errors import MienError
from mien.core.base.keys import Key
from mien.core.base.pools import Progress
from mien.core.datasets.dataset import Dataset
from mien.core.jobs import tasks
from mien.core.pipeline.report import Report
from mien.core.workflows.anonymizing import anonymize_files
from mien.pages.parts.common import plain, show_verdict, typed_path

SHARE = "share task"


def share_form(dataset: Dataset) -> None:
    from mien.core.workflows.shared_labels import label_names
    from mien.core.workflows.sharing import unknown_labels

    contents = "Portraits or scenes with new file names and person ids, the emotion labels, and an audit."
    with st.form("share", border=False):
        typed = st.text_input("New folder on this computer", placeholder="~/faces/to-share", help=contents)
        onnx = st.text_input(
            "Recogniser for the audit, an ONNX file", placeholder="By default, SFace"
        ).strip()
        kept: list[str] = []
        if further := label_names(dataset.photos):
            kept = st.multiselect(
                "Other labels to keep", further, placeholder="None", key=f"kept {dataset.name}"
            )
        cover = st.radio(
            "Cover", [CoverName.PORTRAIT, CoverName.SCENE], format_func=str.capitalize, horizontal=True
        )
        measures = st.checkbox("Add a CSV of pose, gaze and blendshapes to each file")
        linkable = st.checkbox("Keep one stand-in for each person (pseudonymization)")
        if labels := unknown_labels(dataset):
            st.warning(plain(f"Mien doesn't know these labels: {', '.join(map(repr, labels))}."))
        confirmed = not labels or st.checkbox(
            "These labels name nobody, and may be published", key=f"labels {dataset.name} {labels}"
        )
        if not st.form_submit_button("Write the copy"):
            return
    if not typed.strip():
        raise MienError("Name a folder for the copy.")
    if not confirmed:
        raise MienError("Confirm the labels first, or correct them and import the set again.")
    out = typed_path(typed)

    def write(progress: Progress) -> Report:
        return anonymize_files(
            dataset,
            out,
            cover=cover,
            measures=measures,
            key=Key(),
            linkable=linkable,
            confirmed_labels=labels,
            keep_labels=kept,
            recognizer=typed_path(onnx) if onnx else None,
            progress=progress,
            notify=lambda _: None,  # the form says it
        )

    tasks.start(SHARE, f"Copy of {dataset.name} in {out}", write, dataset.name)


def show_report(report: Report) -> None:
    *lines, conclusion = report.lines()
    show_verdict(report.verdict or Verdict.FAILED, [conclusion])
    st.text("\n".join(lines))
