"""An anonymized clip, with the moments that deserve a look."""

import streamlit as st

from mien.core.workflows.uploads import ClipReview, Upload

# `st.video` starts only at whole seconds. A script runs again only if its text is new, hence the person's number.
_SEEK = """<script>{ // %d
const video = document.querySelector(".st-key-player video"), seek = () => video.currentTime = %f;
video.readyState ? seek() : video.addEventListener("loadeddata", seek, { once: true });
}</script>"""


def show_clip(key: str, upload: Upload, clip: ClipReview, portraits: bool) -> None:
    if not clip.players:
        return
    screen, side = st.columns([3, 2], gap="large")
    with side:
        number = 0
        if len(clip.players) > 1:
            number = st.selectbox(
                "Person",
                range(len(clip.players)),
                format_func=lambda n: f"Person {clip.portrayed[n]}",
                key=f"person {key}",
            )
        moment = None
        if clip.moments:
            label = f"Moments to review: {len(clip.moments)}"
            moment = st.selectbox(label, clip.moments, None, placeholder="Go to one", key=f"moment {key}")
        else:
            st.write("No moment needs a review: every face that was found is replaced in every frame.")
        st.button("New stand-ins", on_click=lambda: setattr(upload, "takes", upload.takes + 1))
        st.caption("The preview is silent.")
    with screen.container(key="player"):
        st.video(clip.players[number], width=384 if portraits else "stretch")
        if moment:
            st.html(_SEEK % (number, moment.start + 0.001), unsafe_allow_javascript=True)
