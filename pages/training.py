import re

import pandas as pd
import streamlit as st

from mien.core.analysis.landmark_sets import landmark_set_names
from mien.core.base.choices import Preset
from mien.core.base.errors import MienError
from mien.core.base.shelves import RUNS
from mien.core.datasets.store import dataset_names, load_dataset
from mien.core.jobs import queue, runs
from mien.core.jobs.status import Job, State
from mien.pages.parts import address
from mien.pages.parts.common import choice, download_table, errors_shown, next_step, page, plain, slug
from mien.pages.parts.deletion import show_deleted
from mien.pages.parts.job_panel import show_job
from mien.pages.parts.study_charts import epoch_curve

PRESETS = {
    Preset.COMPACT: "Compact (minutes on a laptop)",
    Preset.THESIS: "The thesis's GAN (needs a GPU)",
    Preset.THESIS_NARROW: "The thesis's GAN, narrow",
}
MEASURES = {"l1": "L1", "l2": "L2", "psnr": "PSNR, dB", "lpips": "LPIPS"}


def image_count(typed: str) -> int | None:
    if not re.fullmatch(r"(\d{1,12}|\d{1,3}([, ]\d{3}){1,3})?", typed.strip()):
        raise MienError(
            f"{typed!r} is no number of images. Give a whole number from 1 to {runs.MAX_IMAGES:,}."
        )
    return int(re.sub(r"\D", "", typed)) if typed.strip() else None


def new_run() -> None:
    first, second, third = st.columns(3)
    with first:
        dataset = choice("Data set", dataset_names(), "data")
        name = st.text_input("Name", placeholder="By default, a number", key="run name")
    with second:
        preset = st.selectbox("Generator", list(PRESETS), format_func=PRESETS.__getitem__, key="preset")
        finished = [
            n
            for n in RUNS.names()
            if runs.Run.load(n).preset is preset and Job(RUNS, n).status().state is State.FINISHED
        ]
        starts = {runs.DEFAULT_START: "The default model (fine-tune)"} if preset in runs.SHIPPED else {}
        starts |= {runs.SCRATCH: "Scratch (pre-train)"} | {n: f"The run {n}" for n in finished}
        start = st.selectbox("Start from", list(starts), format_func=starts.__getitem__, key="start")
    with third:
        sets = [*[""] * (preset is Preset.COMPACT), *landmark_set_names()]
        landmarks = choice("Landmarks", sets, "landmarks", lambda n: n or "None: the expression code") or None
        usual = runs.PRE_TRAINING_IMAGES[preset] if start == runs.SCRATCH else runs.FINE_TUNING_IMAGES
        # A number field would keep its last valid value behind an invalid one.
        images = st.text_input("Images, at most", placeholder=f"By default, {usual:,}", key="images")
    weighted = st.checkbox(
        "Weight each landmark by its composite score", disabled=not landmarks, key="weighted"
    )
    if st.button("Start training", type="primary"):
        weighted = weighted and bool(landmarks)
        job = runs.create_run(
            name, load_dataset(dataset), preset, start, landmarks, weighted, image_count(images), reuse=True
        )
        if job.status().state is not State.FINISHED:
            queue.enqueue(job)
        st.toast(f"The run “{plain(job.name)}” has these settings. For another like it, give a new name.")
        address.remember("run", job.name)


def history(names: list[str]) -> pd.DataFrame:
    rows = [
        (name, epoch["images"], measure, value)
        for name in names
        for epoch in Job(RUNS, name).status().epochs
        for measure, value in (
            {title: epoch[key] for key, title in MEASURES.items()}
            | {f"Loss: {k}": v for k, v in epoch["losses"].items()}
        ).items()
    ]
    return pd.DataFrame(rows, columns=["run", "images", "measure", "value"])


def show_run(job: Job, others: list[str], was_active: bool) -> None:
    with errors_shown():
        queue.ensure_worker()
        status = job.status()
        if status.active != was_active:
            st.rerun()
        st.caption(plain(runs.Run.load(job.name).summary()))
        show_job(job, status)
        if samples := runs.samples_of(job.name)[: len(status.epochs)]:
            epoch = (
                len(samples)
                if status.active or len(samples) == 1
                else st.slider("Epoch", 1, len(samples), len(samples))
            )
            caption = f"Epoch {epoch}. Above: people held out from training. Below: their photos drawn again from their own description, not anonymized."
            st.image(samples[epoch - 1].read_bytes(), caption, output_format="JPEG")
        table = history([job.name, *others])
        if not table.empty:
            columns = st.columns(2)
            for n, (measure, rows) in enumerate(table.dropna().groupby("measure", sort=False)):
                columns[n % 2].vega_lite_chart(rows, epoch_curve(str(measure)), width="stretch")
            st.caption(
                "L1, L2, PSNR and LPIPS are measured on the held-out people. A run stops when LPIPS has not improved for five epochs."
            )
            download_table("Download as CSV", table, f"epochs-{slug(job.name)}.csv")


with page(
    "Training", "Fine-tune a generator on your faces, or pre-train one. Jobs go on when you close this tab."
):
    with st.container(), errors_shown():
        new_run()
        show_deleted(RUNS)
    if names := RUNS.names():
        st.divider()
        with st.container():
            job = Job(RUNS, choice("Run", names, "run"))
        others = st.multiselect("Compare with", [name for name in names if name != job.name], key="others")
        active = job.status().active
        st.fragment(show_run, run_every=1.5 if active else None)(job, others, active)
    next_step("tradeoff", "run the study, which puts each finished run on the trade-off")
