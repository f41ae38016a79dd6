"""Choosing a study, running one's own, and taking its tables away."""

import pandas as pd
import streamlit as st

from mien.core.base.shelves import STUDIES
from mien.core.base.tables import as_latex
from mien.core.datasets.store import dataset_names, labelled_datasets, load_dataset
from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import ATTACKERS, Protocol
from mien.core.evaluation.study.results import RECORDED, Study, create_study, load_study, study_names
from mien.core.jobs import queue
from mien.core.jobs.status import Job
from mien.pages.parts import address
from mien.pages.parts.common import choice, download_table, errors_shown, plain
from mien.pages.parts.deletion import show_deleted
from mien.pages.parts.download import download_button
from mien.pages.parts.job_panel import show_job

_PROTOCOLS = {Protocol.STRICT: "Strict: unseen people", Protocol.THESIS: "Thesis: near-copies in the test"}


def chosen_study() -> Study:
    return load_study(
        choice("Study", study_names(), "study", lambda name: name if name == RECORDED else f"Yours: {name}")
    )


def chosen_protocol(study: Study) -> Protocol:
    return choice(
        "Protocol",
        list(dict.fromkeys(cell.protocol for cell in study.cells)),
        "protocol",
        _PROTOCOLS.__getitem__,
    )


def chosen_attacker(study: Study) -> str:
    kinds = "\n".join(f"- **{name}** {description}" for name, description in ATTACKERS.items())
    return choice(
        "Attacker",
        tables.views_of(study),
        "attacker",
        lambda name: tables.LABELS.get(name, name.capitalize()),
        kinds,
    )


def show_caveats(study: Study, datasets: list[str], protocol: Protocol) -> None:
    if protocol is Protocol.THESIS:
        st.warning(
            "The thesis augments and then splits, so near-copies of training photos are tested. Use these figures only to compare with its tables."
        )
    if weak := [line for dataset in datasets for line in tables.weaknesses(study, dataset)]:
        st.info(f"Weak evidence: {plain(' '.join(weak))}")
    st.caption(plain(study.provenance()))


def show_table(table: pd.DataFrame, name: str, about: str) -> None:
    st.caption(plain(about))
    st.dataframe(table, hide_index=True, height="content")
    with st.container(horizontal=True):
        download_table("CSV", table.assign(About=about), f"{name}.csv")
        download_button("LaTeX", lambda: as_latex(table), f"{name}.tex")


def study_launcher() -> None:
    st.subheader("Run the study on your data", anchor=False)
    st.caption("It judges every method, and each of your finished runs. Run it again to add new ones.")
    with st.container(), errors_shown():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = st.multiselect("Data sets", dataset_names(), labelled_datasets()[:2])
            quick = st.checkbox(
                "Quick", help="Strict protocol only, narrow judges and no attacker that trains on outputs."
            )
            starting = st.button("Run the study", type="primary")
        with st.expander("Compare another tool"):
            tool = st.text_input("Its name", "Other tool")
            folder = st.text_input(
                "The folder of its outputs",
                help="Each is named as its photo is, in any format, size or crop.",
            )
        if starting:
            compare = {tool: folder.strip()} if folder.strip() else None
            queue.enqueue(create_study([load_dataset(name) for name in names], quick, compare=compare))
            address.remember("study", None)  # so that the new results come into view
    show_deleted(STUDIES)
    active = [name for name in STUDIES.names() if Job(STUDIES, name).status().active]
    st.fragment(_show_studies, run_every=2 if active else None)(active)


def _show_studies(were_active: list[str]) -> None:
    with errors_shown():
        queue.ensure_worker()
        for job in (Job(STUDIES, name) for name in STUDIES.names()):
            status = job.status()
            if status.active != (job.name in were_active):
                st.rerun()
            st.text(job.name)
            with errors_shown():
                show_job(job, status)
