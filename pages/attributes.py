import io
from functools import partial

import numpy as np
import streamlit as st

from mien.core.base.keys import Key
from mien.core.base.models import ASSETS
from mien.core.base.pools import Progress
from mien.core.base.shelves import ATTRIBUTE_MODELS, DATASETS
from mien.core.datasets.store import load_dataset
from mien.core.jobs import tasks
from mien.core.media.images import read_photo
from mien.core.media.previews import jpeg, resized
from mien.core.methods import attribute_models
from mien.core.methods.alter import Alter
from mien.core.methods.attribute_edits import (
    KEEP,
    NEUTRALISE,
    NOT_ANONYMOUS,
    USUAL_INTENSITY,
    Edit,
    parse_edit,
)
from mien.core.methods.guarantees import Guarantee, SharedResiduals
from mien.core.methods.mmda import MMDA
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.settings import Settings
from mien.core.workflows import attribute_results
from mien.core.workflows.dataset_previews import dotted
from mien.core.workflows.uploads import Review, Upload, review
from mien.pages.parts.common import errors_shown, next_step, page, plain
from mien.pages.parts.download import download_button
from mien.pages.parts.study_choice import show_table
from mien.pages.parts.task_panel import show_tasks

state = st.session_state
FIT, VERIFY = "fit task", "verify task"


def chosen_upload() -> Upload | None:
    source = st.radio(
        "Face", ["Demo cohort (synthetic)", "Upload", "Camera"], horizontal=True, label_visibility="collapsed"
    )
    if source in ("Upload", "Camera"):
        file = st.file_uploader("Photo") if source == "Upload" else st.camera_input("Camera", width=420)
        if not file:
            return None
        key, name, content = file.file_id, file.name, file.getvalue()
    else:
        path = st.selectbox(
            "Invented person",
            sorted(ASSETS.glob("demo/*/*/1.jpg")),
            format_func=lambda p: f"{p.parts[-3]}, {p.parts[-2]}",
            width=300,
        )
        key, name, content = str(path), "synthetic.jpg", path.read_bytes()
    if state.get("altering", [None])[0] != key:
        state.pop("unaltered", None)
        state.altering = (key, Upload(name, content))
    upload: Upload = state.altering[1]
    return upload


def spoken(label: str) -> str:
    return label.replace("_", " ")


def chosen_edit(mmda: MMDA) -> Edit:
    wishes: dict[str, str | None] = {
        mode: st.selectbox(
            plain(mode.capitalize() if mode == attribute_models.EXPRESSION else f"Perceived {mode}"),
            [KEEP, NEUTRALISE, *classes],
            format_func=spoken,
        )
        for mode, classes in mmda.codes_.items()
    }
    identity = st.checkbox("Replace the identity, irreversibly")
    return parse_edit(mmda, wishes, identity, st.slider("Intensity", 0.5, 2.5, USUAL_INTENSITY, 0.25))


def show_result(upload: Upload, settings: Settings, edit: Edit) -> None:
    result = (
        review(upload, settings)
        if not upload.is_clip
        else Review(problem="it is a video, which only the command mien alter takes")
    )
    if result.problem:
        st.error(f"{plain(upload.name)} is withheld: {plain(result.problem)}.")
        return
    if "unaltered" not in state:
        image = read_photo(io.BytesIO(upload.content)).pages[0].rgb
        factor = 640 / max(image.shape[:2])
        small, points = (
            resized(image, factor),
            np.array([face.landmarks for face in upload.faces[0]]).reshape(-1, 2),
        )
        state.unaltered = jpeg(small), jpeg(dotted(small, points * factor))
    original, landmarks, altered = st.columns(3)
    original.image(state.unaltered[0], "Original", width="stretch", output_format="JPEG")
    landmarks.image(state.unaltered[1], "Landmarks", width="stretch", output_format="JPEG")
    if not (edit.targets or edit.identity):
        altered.info("Everything is kept, so nothing is redrawn. Choose what to change.")
        return
    altered.image(result.pages[0].after or b"", "Altered", width="stretch", output_format="JPEG")
    notes = st.container()  # so that the button keeps its place, and is never there twice
    if not edit.identity:
        notes.warning(NOT_ANONYMOUS)
    for face in result.pages[0].faces:
        if face.action is Action.FILLED:
            notes.caption(f"A face was filled: {face.why}.")
    [(name, content)] = result.files.items()
    download_button("Download", lambda: content, name, primary=True)


def show_gallery(mmda: MMDA) -> None:
    st.write("The average face, moved along one mode at intensity 2. All are synthetic.")
    for faces in attribute_results.semantic_faces(mmda).values():
        st.image(
            list(faces.values()), [plain(spoken(name)) for name in faces], width=150, output_format="JPEG"
        )


def show_experiments() -> None:
    rates, identity, method = attribute_results.experiment_tables()
    st.write(
        "β is the share of faces in which a detector sees that attribute change, corrected for the detector's own errors. It should be high for the edited attribute and low for the others."
    )
    show_table(rates, "attribute-changes", method)
    st.write("**With the identity replaced**")
    show_table(identity, "identity-changes", "The same faces and model.")


def own_data(mmda: MMDA, edit: Edit) -> None:
    if not DATASETS.names():
        st.write("Import a set with attribute labels to fit your own model, or to make it k-anonymous.")
        return
    dataset = load_dataset(st.selectbox("Data set", DATASETS.names()))
    fit, guarantee = st.columns(2, gap="large")
    with fit.form("fit"), errors_shown():
        modes = st.multiselect("Fit your own model over", attribute_models.attributes_of(dataset))
        name = st.text_input("Name")
        if st.form_submit_button("Fit"):
            work = partial(attribute_models.save_attributes, name, dataset, modes)
            tasks.start(FIT, f"Attribute model {name}", work, dataset.name)
    with guarantee.form("guarantee"), errors_shown():
        k = st.number_input("k: people who share an identity residual", 2, value=5)
        sensitive = st.selectbox(
            "Sensitive attribute",
            [None, *attribute_models.attributes_of(dataset)],
            format_func=lambda a: a or "None",
        )
        diverse = st.number_input("l: its values in each group, at least", 1)
        distance = st.slider("t: distance from the whole set, at most", 0.0, 1.0, 1.0, 0.05)
        if st.form_submit_button("Group and verify"):
            wanted, key = Guarantee(k, diverse, distance), state.key

            def verify(progress: Progress) -> str:
                return SharedResiduals(dataset, mmda, edit, wanted, sensitive, key).verify(progress)

            title = (
                f"{dataset.name}: k = {k}, l = {diverse}, t = {distance:g}, sensitive: {sensitive or 'none'}"
            )
            tasks.start(VERIFY, title, verify, dataset.name)
    with fit:
        show_tasks(FIT, lambda _: st.success("Fitted. Choose it under “Model”."))
    with guarantee:
        show_tasks(VERIFY, show_guarantee)


def show_guarantee(verified: str) -> None:
    st.success(plain(verified))
    st.caption(
        "To write the photos, give the set's name to `mien alter` with `--k`, `--sensitive`, `--l` and `--t`."
    )


with page(
    "Attributes",
    "Decide what a face still reveals. The classes are a data set's labels for how faces are perceived, not facts about anyone.",
):
    controls, pictures = st.columns([1, 3], gap="large")
    with controls:
        own = ATTRIBUTE_MODELS.names()
        mmda = attribute_models.load_attributes(
            st.selectbox("Model", [None, *own], format_func=lambda n: n or "Shipped (FairFace)")
            if own
            else None
        )
        edit = chosen_edit(mmda)
    with pictures, errors_shown():
        settings = Settings(Alter(mmda, edit), key=state.setdefault("key", Key()))
        if upload := chosen_upload():
            show_result(upload, settings, edit)
    gallery, experiments, yours = st.tabs(["Semantic faces", "Does it work?", "Your own data"])
    with gallery, errors_shown():
        show_gallery(mmda)
    with experiments, errors_shown():
        show_experiments()
    with yours, errors_shown():
        own_data(mmda, edit)
    next_step("overview", "the result in plain words, and the report")
