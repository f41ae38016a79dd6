import streamlit as st

from core.analysis.landmark_sets import find_landmark_set, landmark_set_names
from core.anonymize.image import Action, Edits
from core.anonymize.report import tally
from core.anonymize.review import PageReview, Review, review
from core.anonymize.settings import Key, Settings
from core.anonymize.upload import Upload, zipped
from core.anonymizers.methods import make_anonymizer
from core.choices import Cover, Method
from core.jobs.runs import Run, usable_runs
from core.models import ASSETS
from core.runtime import parallel_map
from pages.parts.audit_panel import show_audit
from pages.parts.box_picker import pick_box
from pages.parts.common import errors_shown, heading, plain, with_progress

COVERS = {
    Cover.FACE: ("The face", "Hair, body and background stay, and can still tell who it is."),
    Cover.PORTRAIT: (
        "Everything: portraits",
        "Only the invented faces come out. Choose this to publish a data set.",
    ),
}
METHODS = {
    Method.DEFAULT: "Invented person",
    Method.LANDMARKS: "From chosen landmarks (the thesis's method)",
    Method.GREY: "Grey mask (control)",
    Method.BLUR: "Blur (control)",
    Method.PIXELATE: "Pixelation (control)",
}
state = st.session_state


def chosen_uploads() -> dict[str, Upload]:
    files = list(
        st.file_uploader(
            "Photos", accept_multiple_files=True, help="JPEG, PNG, WebP, TIFF, BMP, PGM, GIF, HEIC"
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Try a sample", help="A synthetic picture of invented people."):
            state.sample = True
        camera = st.toggle("Use the camera")
    if camera and (shot := st.camera_input("Camera", label_visibility="collapsed", width=480)):
        files.append(shot)
    known = state.get("uploads", {})
    uploads = {file.file_id: known.get(file.file_id) or Upload(file.name, file.getvalue()) for file in files}
    state.sample = state.get("sample") and not files
    if state.sample:
        uploads["sample"] = known.get("sample") or Upload(
            "synthetic sample.jpg", (ASSETS / "sample.jpg").read_bytes()
        )
    state.uploads = uploads
    return uploads


def chosen_settings() -> Settings:
    cover = st.radio(
        "What to replace",
        list(COVERS),
        format_func=lambda c: COVERS[c][0],
        captions=[c for _, c in COVERS.values()],
    )
    method = st.selectbox("Method", list(METHODS), format_func=METHODS.__getitem__)
    model, weights, privacy = None, None, 0.0
    if method is Method.DEFAULT:
        privacy = st.slider(
            "Expression or privacy",
            0.0,
            1.0,
            0.0,
            0.25,
            help="At 0 the whole expression is kept. At 1, only the pose, the parting of the lips and the smile.",
        )
    if method in (Method.DEFAULT, Method.LANDMARKS) and (runs := usable_runs()):
        model = st.selectbox("Model", [None, *runs], format_func=lambda name: name or "The default model")
    if method is Method.LANDMARKS:
        own = [None] if model and Run.load(model).weights else []
        name = st.selectbox(
            "Landmark set", [*own, *landmark_set_names()], format_func=lambda n: n or "The run's own"
        )
        weights = find_landmark_set(name).weights() if name else None
    if method is not Method.DEFAULT:
        st.warning("This method is for comparison. People can still be recognised in its output.")
    return Settings(make_anonymizer(method, model, weights, privacy), cover, state.setdefault("key", Key()))


def current_reviews(uploads: dict[str, Upload], settings: Settings) -> dict[str, Review]:
    """A photo is drawn again only when the settings or its corrections have changed."""

    def version(upload: Upload) -> str:
        return repr((settings.anonymizer.fingerprint, settings.cover, upload.edits))

    cached = state.reviews = {key: entry for key, entry in state.get("reviews", {}).items() if key in uploads}
    stale = [key for key in uploads if key not in cached or cached[key][0] != version(uploads[key])]
    if stale:
        fresh = parallel_map(lambda key: review(uploads[key], settings), stale)
        for result, key in zip(with_progress(fresh, len(stale), "Anonymizing"), stale, strict=True):
            cached[key] = (version(uploads[key]), result)
    return {key: cached[key][1] for key in uploads}


def show_pictures(page: PageReview, edits: Edits, key: str) -> None:
    covering = page.after is not None and state.get(f"covering {key}")
    before, after = st.columns(2)
    before.image(page.before, "Before", width="stretch", output_format="JPEG")
    with after:
        if page.after is None:
            st.image(
                page.portraits,
                [f"Portrait {n + 1}" for n in range(len(page.portraits))],
                output_format="JPEG",
            )
        elif not covering:
            st.image(page.after, "After", width="stretch", output_format="JPEG")
        elif box := pick_box(page.after, page.size_wh, f"box {key} {edits.boxes} {state.get('undone', 0)}"):
            edits.boxes.append(box)
            st.rerun()
        else:
            st.caption("Drag a box over the face.")


def show_corrections(page: PageReview, edits: Edits, key: str) -> None:
    def redraw(indices: list[int]) -> None:
        edits.redraws |= {index: edits.redraws.get(index, 0) + 1 for index in indices}

    def uncover(index: int) -> None:
        del edits.boxes[index - len(page.faces)]
        state.undone = state.get("undone", 0) + 1

    labels = [
        f"{n}: {face.action}" + f" ({face.why})" * (face.action is not Action.REDRAWN)
        for n, face in enumerate(page.faces, 1)
    ]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if page.faces:
            number = st.selectbox(
                "Face",
                range(len(labels)),
                format_func=lambda i: f"Face {i + 1}",
                key=f"face {key}",
                width=150,
            )
            face = page.faces[number]
            if face.confidence is None:
                st.button("Remove this cover", on_click=uncover, args=[number])
            else:
                st.button(
                    "New stand-in",
                    on_click=redraw,
                    args=[[number]],
                    disabled=face.action is not Action.REDRAWN,
                )
                if page.after is not None:
                    label = "Anonymize it again" if number in edits.left else "Leave it visible"
                    st.button(label, on_click=edits.left.symmetric_difference_update, args=[{number}])
        if page.after is not None:
            st.toggle("Cover a missed face", key=f"covering {key}")
    st.caption(" · ".join(labels))


def show_photo(key: str, upload: Upload, result: Review) -> None:
    if not result.pages:
        return
    index = (
        st.number_input("Page", 1, len(result.pages), key=f"page {key}", width=150) - 1
        if len(result.pages) > 1
        else 0
    )
    show_pictures(result.pages[index], upload.edits[index], f"{key} {index}")
    show_corrections(result.pages[index], upload.edits[index], f"{key} {index}")


def show_downloads(shown: Review, reviews: list[Review]) -> None:
    everything = [file for result in reviews for file in result.files.items()]
    faces = [
        face.action for result in reviews if result.files for page in result.pages for face in page.faces
    ]
    if Action.LEFT in faces:
        st.warning(f"Real faces that you left visible in the downloads: {faces.count(Action.LEFT)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(shown.files) == 1:
            [(name, content)] = shown.files.items()
            st.download_button("Download this photo", content, name, type="primary", on_click="ignore")
        if everything and len(everything) > (len(shown.files) == 1):
            st.download_button(
                f"Download all {len(everything)} (zip)",
                lambda: zipped(everything),
                "anonymized.zip",
                on_click="ignore",
            )
        if faces:
            st.text(f"Faces: {tally(faces)}. Look for missed ones before you share.")


heading(
    "Anonymize",
    "Replace each face with an invented person who wears the same expression. Your photos stay in this computer's memory, and only this tab sees them.",
)
with errors_shown():
    source, options = st.columns([3, 2], gap="large")
    with source:
        uploads = chosen_uploads()
    with options:
        settings = chosen_settings()
    with st.container():
        reviews = current_reviews(uploads, settings)
        for key, result in reviews.items():
            if result.problem:
                st.error(f"{plain(uploads[key].name)} is withheld: {plain(result.problem)}.")
    if uploads:
        numbers = {key: f"{n}. {upload.name}" for n, (key, upload) in enumerate(uploads.items(), 1)}
        key = (
            st.selectbox("Photo", list(uploads), format_func=numbers.__getitem__)
            if len(uploads) > 1
            else next(iter(uploads))
        )
        if key == "sample":
            st.caption("This sample is synthetic: Mien's generator invented these people.")
        show_photo(key, uploads[key], reviews[key])
        show_downloads(reviews[key], list(reviews.values()))
        show_audit(uploads[key], reviews[key], settings.cover is Cover.PORTRAIT)
