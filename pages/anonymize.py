from collections import Counter
from dataclasses import replace

import streamlit as st

from mien.core.base.models import ASSETS
from mien.core.base.pools import parallel_map
from mien.core.pipeline.outcomes import Action
from mien.core.pipeline.report import SOUND_DROPPED, tally
from mien.core.pipeline.settings import Settings
from mien.core.workflows.uploads import Review, Upload, review, zipped
from mien.pages.parts import address
from mien.pages.parts.audit_panel import show_audit
from mien.pages.parts.clip_panel import show_clip
from mien.pages.parts.common import errors_shown, next_step, page, plain, with_progress
from mien.pages.parts.download import download_button
from mien.pages.parts.edits_panel import show_edits, take_loaded_edits
from mien.pages.parts.people_panel import show_people
from mien.pages.parts.photo_panel import show_photo
from mien.pages.parts.settings_choice import chosen_settings

state = st.session_state
SAMPLE = "sample"


def chosen_uploads() -> dict[str, Upload]:
    """The uploader forgets its files when the page is left, so they are kept beside it."""
    known, uploader = state.get("uploads", {}), f"uploader {address.visit()}"
    if uploader not in state:
        state.kept = dict(known)
    files = list(
        st.file_uploader(
            "Photos and videos",
            accept_multiple_files=True,
            help="JPEG, PNG, WebP, TIFF, BMP, PGM, HEIC; MP4, MOV, MKV, WebM, AVI, GIF, MTS, MPG, WMV, FLV",
            key=uploader,
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Try a sample", help="A synthetic picture of invented people.", on_click=add_sample)
        camera = st.toggle("Use the camera")
        if earlier := len(state.kept.keys() - {SAMPLE}):
            st.button(f"Remove the files from before ({earlier})", on_click=state.kept.clear)
    if camera and (shot := st.camera_input("Camera", label_visibility="collapsed", width=480)):
        files.append(shot)
    fresh = {file.file_id: known.get(file.file_id) or Upload(file.name, file.getvalue()) for file in files}
    if fresh.keys() - known.keys():
        state.kept.pop(SAMPLE, None)
    uploads = state.uploads = state.kept | fresh
    return dict(uploads)


def add_sample() -> None:
    state.kept.setdefault(SAMPLE, Upload("synthetic sample.jpg", (ASSETS / "sample.jpg").read_bytes()))
    state.file = SAMPLE


def chosen_file(uploads: dict[str, Upload]) -> str:
    key = state.file = state.file if state.get("file") in uploads else next(iter(uploads))
    if len(uploads) > 1:
        numbers = {key: f"{n}. {upload.name}" for n, (key, upload) in enumerate(uploads.items(), 1)}
        state.file_list = key
        st.selectbox(
            "File",
            list(uploads),
            format_func=numbers.__getitem__,
            key="file_list",
            on_change=lambda: state.update(file=state.file_list),
        )
    return str(key)


def current_reviews(uploads: dict[str, Upload], settings: Settings) -> dict[str, Review]:
    """A file is drawn again only when the settings or its corrections have changed."""

    def version(upload: Upload) -> str:
        return repr(
            (
                settings.anonymizer.fingerprint,
                settings.cover.name,
                upload.is_clip and settings.keep_audio,
                settings.measures,
                upload.edits,
                upload.takes,
            )
        )

    cached = state.reviews = {key: entry for key, entry in state.get("reviews", {}).items() if key in uploads}
    stale = [key for key in uploads if key not in cached or cached[key][0] != version(uploads[key])]
    if photos := [key for key in stale if not uploads[key].is_clip]:
        fresh = parallel_map(lambda key: review(uploads[key], settings), photos)
        for result, key in zip(with_progress(fresh, len(photos), "Anonymizing"), photos, strict=True):
            cached[key] = (version(uploads[key]), result)
    for key in (key for key in stale if key not in photos):
        with st.spinner(f"Following the faces in {plain(uploads[key].name)}"):
            result = review(uploads[key], settings, with_progress)
        cached[key] = (version(uploads[key]), result)
    return {key: cached[key][1] for key in uploads}


def show_downloads(shown: Review, reviews: list[Review]) -> None:
    everything = [file for result in reviews for file in result.files.items()]
    faces = [
        face.action for result in reviews if result.files for sheet in result.pages for face in sheet.faces
    ]
    people = [p.action for result in reviews if result.clip and result.files for p in result.clip.people]
    if visible := (faces + people).count(Action.LEFT):
        st.warning(f"Real faces that you left visible in the downloads: {visible}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(shown.files) == 1:
            [(name, content)] = shown.files.items()
            label = f"Download this {'video' if shown.clip else 'photo'}"
            download_button(label, lambda: content, name, primary=True, key="this")
        if everything and len(everything) > (len(shown.files) == 1):
            label = f"Download all {len(everything)} (zip)"
            download_button(label, lambda: zipped(everything), "anonymized.zip", key="all")
        if faces:
            st.text(f"Faces: {tally(faces)}. Look for missed ones before you share.")
        if frames := sum(
            (result.clip.frames for result in reviews if result.clip and result.files), Counter[Action]()
        ):
            st.text(f"Faces in video frames: {tally(frames)}.")


with page(
    "Anonymize",
    "Replace each face with an invented person who wears the same expression. Your originals stay in this computer's memory, and only this tab sees them.",
):
    source, options = st.columns([3, 2], gap="large")
    with source:
        uploads = chosen_uploads()
    with options:
        settings = chosen_settings()
        if any(upload.is_clip for upload in uploads.values()):
            sound = st.checkbox(
                "Keep the sound, which identifies people", key="sound", persist_state="session"
            )
            settings = replace(settings, keep_audio=sound)
    with st.container():
        take_loaded_edits(list(uploads.values()))
    with source.container(height=96, border=False):  # fixed, so that progress moves nothing under the pointer
        reviews = current_reviews(uploads, settings)
    with st.container():
        for key, result in reviews.items():
            if result.problem:
                st.error(f"{plain(uploads[key].name)} is withheld: {plain(result.problem)}.")
    if uploads:
        key = chosen_file(uploads)
        if key == SAMPLE:
            st.caption("This sample is synthetic: Mien's generator invented these people.")
        if clip := reviews[key].clip:
            show_clip(key, uploads[key], clip, settings.cover.portraits)
            if clip.has_sound and clip.players and not settings.keep_audio:
                st.info(SOUND_DROPPED)
            show_people(key, uploads[key], clip, settings.cover.in_place)
        else:
            show_photo(key, uploads[key], reviews[key], settings.cover.in_place)
        show_edits(uploads[key], list(uploads.values()))
        show_downloads(reviews[key], list(reviews.values()))
        with errors_shown():
            show_audit(uploads[key], reviews[key], settings.cover.portraits)
    next_step("data", "bring a labelled data set, to study it or to share it")
