import pandas as pd
import streamlit as st

from mien.core.analysis.landmark_sets import LandmarkSet, find_landmark_set, save_landmark_set
from mien.core.analysis.names import NAMES
from mien.core.analysis.ranking import THESIS_TOP, agreement
from mien.core.analysis.results import RECORDED, Analysis
from mien.core.analysis.tables import curve_table, score_table, with_positions
from mien.core.base.choices import Method
from mien.core.base.errors import MienError
from mien.core.base.shelves import LANDMARK_SETS
from mien.core.base.wording import counted
from mien.core.datasets import store
from mien.core.media.previews import jpeg
from mien.core.methods.by_name import make_anonymizer
from mien.core.workflows import dataset_previews
from mien.pages.parts import address
from mien.pages.parts import landmark_charts as charts
from mien.pages.parts.analysis_choice import chosen_analyses
from mien.pages.parts.common import download_table, errors_shown, next_step, page, plain, slug
from mien.pages.parts.deletion import delete_button, show_deleted

state = st.session_state


def set_k(k: int | None = None) -> None:
    address.remember("k", str(state.k_slider if k is None else k))
    address.remember("picked", None)


def pick(indices: list[int], source: str) -> None:
    address.remember("picked", ".".join(map(str, sorted(indices))))
    address.remember("on", source)
    state.picks = state.get("picks", 0) + 1  # a new chart, so that the same dot can be clicked again


def hand_picked(source: str) -> list[int] | None:
    """They hold only for the set whose scores they were picked by, since it is saved as their origin."""
    picked = address.recalled("picked")
    if picked is None or address.recalled("on") != source:
        return None
    address.show("picked", picked)
    address.show("on", source)
    return [index for index in range(68) if str(index) in picked.split(".")]


def chosen_landmarks(source: str, analysis: Analysis, recommended: int | None) -> list[int]:
    state.k = THESIS_TOP
    if (typed := address.recalled("k")) and typed in map(str, range(1, 69)):
        state.k = int(typed)
        address.show("k", typed)
    state.k_slider = state.k
    st.slider("Number of landmarks, k", 1, 68, key="k_slider", on_change=set_k)
    presets = {"All 68": 68, "Above the mean": len(analysis.ranking.above_mean()), "Top 12": THESIS_TOP}
    with st.container(horizontal=True):
        for label, k in (
            presets | ({f"Recommended: {recommended}": recommended} if recommended else {})
        ).items():
            st.button(label, on_click=set_k, args=[k])
    picked = hand_picked(source)
    chosen = analysis.ranking.top(state.k) if picked is None else picked
    state.picked_list = sorted(chosen)
    with st.popover(f"Pick by hand ({len(chosen)} chosen)"):
        st.multiselect(
            "Landmarks",
            range(68),
            key="picked_list",
            format_func=lambda i: f"{i} {NAMES[i]}",
            on_change=lambda: pick(state.picked_list, source),
        )
    return list(chosen)


def show_face_map(source: str, table: pd.DataFrame, chosen: list[int]) -> None:
    key = f"map {state.get('picks', 0)}"

    def toggle() -> None:
        pick(list(set(chosen) ^ set(state[key].selection.point_indices)), source)

    figure = charts.face_picker(with_positions(table))
    st.plotly_chart(
        figure, key=key, on_select=toggle, selection_mode="points", config={"displayModeBar": False}
    )
    st.caption("Click a landmark to add or remove it.", text_alignment="center")


def show_preview(name: str, landmarks: LandmarkSet) -> None:
    dataset = store.load_dataset(store.DEMO if name in RECORDED else name)
    index, weights = state.get("preview", 0) % len(dataset.photos), landmarks.weights()
    images = dataset_previews.preview(
        dataset, index, make_anonymizer(Method.LANDMARKS, None, weights), weights
    )
    captions = [
        "Synthetic face" if dataset.synthetic else "Original",
        f"Drawn from these {len(landmarks.indices)} alone",
    ]
    for column, image, caption in zip(st.columns(2), images, captions, strict=True):
        column.image(jpeg(image), caption, width="stretch", output_format="JPEG")
    st.button("Another face", on_click=lambda: state.update(preview=index + 11))


def show_curves(analysis: Analysis, reason: str, file_name: str) -> None:
    table = curve_table(analysis.curves)
    st.write(reason)
    for column, kind, chance in zip(
        st.columns(2), ("emotion", "identity"), analysis.curves.chance, strict=True
    ):
        column.vega_lite_chart(
            table.assign(chance=chance, chosen=state.k), charts.accuracy_curve(kind), width="stretch"
        )
    st.caption(
        "Accuracy of a linear classifier that sees only k landmarks, on people whom the ranking did not see. The band is "
        "one standard error, the dotted line is chance, and the upright line is your k. Keep emotion high and identity low."
    )
    download_table("Download the curves as CSV", table, file_name)


def show_agreement(analyses: dict[str, Analysis]) -> None:
    if len(analyses) < 2:
        st.write("Choose a second set that can be scored, under “Compare with”.")
        return
    first, second = analyses.values()
    shared, correlation = agreement(first.ranking, second.ranking, state.k)
    overlap, order = st.columns(2)
    overlap.metric(f"Shared among the top {state.k}", len(shared), help=f"By chance, {state.k**2 / 68:.1f}.")
    order.metric("Rank correlation of all 68 (Spearman)", f"{correlation:.2f}")
    st.caption(f"{' and '.join(map(plain, analyses))} share: {', '.join(map(str, shared)) or 'none'}.")


def save_form(landmarks: LandmarkSet) -> None:
    with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name for these landmarks", width=320)
        saving = st.form_submit_button("Save", type="primary")
    if saving:
        with errors_shown():
            if not (LANDMARK_SETS.has(name) and find_landmark_set(name) == landmarks):
                save_landmark_set(name, landmarks)
            address.remember("landmarks", name.strip())
            st.success(
                f"Saved {plain(name)}. Choose it on the Training or Anonymize page, or give its name to `--landmarks`."
            )
    for name in LANDMARK_SETS.names():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{name}: {counted(len(LANDMARK_SETS.read(name)['indices']), 'landmark')}")
            delete_button(LANDMARK_SETS, name)
    show_deleted(LANDMARK_SETS)


with page(
    "Ranking",
    "Keep the landmarks that carry the most emotion for the least identity, and see how many you need.",
):
    analyses, frame = chosen_analyses()
    name, analysis = next(iter(analyses.items()))
    about = f"{slug(name)}-{frame}"
    st.caption(f"{plain(name)}: {analysis.description}.")
    with st.spinner("Resampling people and cross-validating"):
        table = score_table(analysis, THESIS_TOP)
        try:
            recommended, reason = analysis.curves.recommendation()
        except MienError as error:
            recommended, reason = 0, str(error)
    controls, face_map, preview = st.columns([4, 3, 5], gap="medium")
    with controls:
        chosen = chosen_landmarks(name, analysis, recommended)
        if recommended and (caution := analysis.curves.caution()):
            st.warning(f"Take k = {recommended} with caution. {caution}")
    table = score_table(analysis, state.k).assign(chosen=lambda t: t["index"].isin(chosen))
    landmarks = LandmarkSet.ranked(chosen, analysis.ranking, name)
    with face_map:
        show_face_map(name, table, chosen)
    with preview, errors_shown():
        show_preview(name, landmarks)

    st.subheader("Composite score", anchor=False)
    st.vega_lite_chart(table, charts.composite_bars(), width="stretch")
    steady = int((table.stability[table["rank"] <= state.k] >= 0.8).sum())
    st.caption(
        "Emotion score over identity score (Ramesh 2021, equation 2.3); the dashed line is the mean. Whiskers hold 95% of "
        f"500 resamples of the people. Of the top {state.k}, {steady} stay there in at least 80% of the resamples."
    )
    with st.expander("Table"):
        columns = [
            "rank",
            "index",
            "name",
            "emotion",
            "identity",
            "composite",
            "low",
            "high",
            "stability",
            "chosen",
        ]
        st.dataframe(table.sort_values("rank")[columns], hide_index=True)
    download_table("Download the ranking as CSV", table.sort_values("rank"), f"ranking-{about}.csv")

    st.subheader("How many landmarks?", anchor=False)
    if recommended:
        show_curves(analysis, f"**Recommended: k = {recommended}.** {reason}", f"accuracy-by-k-{about}.csv")
    else:
        st.info(reason)
    st.subheader("Does another set agree?", anchor=False)
    show_agreement(analyses)
    st.subheader("Save this choice", anchor=False)
    save_form(landmarks)
    next_step("training", "fine-tune a generator on these landmarks")
