import streamlit as st

from mien.core.base.errors import MienError, in_one_line
from mien.core.datasets import store
from mien.core.datasets.dataset import CONFLICT, DUPLICATE, Dataset
from mien.core.media.previews import jpeg
from mien.core.workflows import dataset_previews, deletion
from mien.pages.parts import address
from mien.pages.parts.common import choice, download_table, errors_shown, next_step, page, plain, slug
from mien.pages.parts.import_form import IMPORT, import_form, open_finished_import, other_sources
from mien.pages.parts.share_form import SHARE, share_form, show_report
from mien.pages.parts.task_panel import show_tasks


def show_samples(dataset: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Other faces"):
            st.session_state.sample_seed = st.session_state.get("sample_seed", 0) + 1
        augmented = st.toggle("Augment as the thesis does: rotation, flip, noise")
    shown = dataset_previews.samples(dataset, 6, st.session_state.get("sample_seed", 0), augmented)
    for column, (index, image) in zip(st.columns(6), shown, strict=False):
        entry = dataset.photos[index]
        column.image(
            jpeg(image), plain(f"{entry.person} {entry.emotion}"), width="stretch", output_format="JPEG"
        )


def show_tables(dataset: Dataset) -> None:
    dropped = dataset_previews.dropped(dataset)
    tables = {
        "Duplicates": dropped[dropped.reason.astype(str).str.startswith(DUPLICATE)],
        "Conflicting labels": dropped[dropped.reason.astype(str).str.startswith(CONFLICT)],
        "All dropped photos": dropped,
    }
    first, *others = st.tabs(
        ["People and emotions", *(f"{title} ({len(t):,})" for title, t in tables.items())]
    )
    with first:
        grid = dataset_previews.grid(dataset)
        st.dataframe(grid)
        download_table("Download as CSV", grid.reset_index(), f"people-{slug(dataset.name)}.csv")
    for tab, (title, table) in zip(others, tables.items(), strict=True):
        with tab:
            if table.empty:
                st.write("None.")
            else:
                st.dataframe(table, hide_index=True)
                download_table("Download as CSV", table, f"{slug(title)}-{slug(dataset.name)}.csv")


def show_dataset(name: str) -> None:
    with st.spinner("Opening"):
        dataset = store.load_dataset(name)
    st.write(f"{dataset.summary()}. Layout: {dataset.layout}.")
    if dataset.synthetic:
        st.info(
            "These people are synthetic: Mien's generator invented them. They show how the pages work, and prove nothing."
        )
    with st.container(), errors_shown():
        show_samples(dataset)
    show_tables(dataset)
    with st.expander("Make an anonymized copy to share"), errors_shown():
        share_form(dataset)


def delete(reports: list[tuple[bool, str]], turn: int, name: str, person: str | None, account: str) -> None:
    """A confirmation serves for one turn, so a second click finds it spent."""
    if len(reports) != turn:
        return
    try:
        deletion.delete_dataset(name) if person is None else deletion.withdraw_person(name, person)
        reports.append((True, account))
    except (MienError, OSError) as error:
        reports.append((False, in_one_line(error)))


def deletion_form(name: str, reports: list[tuple[bool, str]]) -> None:
    turn = len(reports)
    people = sorted({entry.person for entry in deletion.entries_of(name, None)} - {""})
    whom = st.selectbox(
        "Whom",
        ["", *people],
        index=None,
        format_func=lambda person: f"Person {person}" if person else "The whole data set",
        key=f"whom {turn} {name}",
    )
    if whom is None:
        return
    person, target = whom or None, repr((turn, name, whom))
    goes, stays = deletion.what_goes(name, person), deletion.what_stays(name, person)
    st.write(plain(f"This deletes {goes}. {stays}"))
    sure = st.checkbox("I understand that this can't be undone", key=f"sure {target}")
    st.button(
        plain(f"Delete {person or name}"),
        key=f"delete {target}",
        disabled=not sure,
        on_click=delete,
        args=(reports, turn, name, person, f"Deleted {goes}. {stays}"),
    )


with page(
    "Data sets",
    "Bring faces that are labelled with person and emotion. Mien finds their landmarks once and shows what it kept.",
):
    open_finished_import()
    names = store.dataset_names()
    with st.expander("Add a data set", expanded=len(names) == 1):
        own, other = st.columns([3, 2], gap="large")
        with own, errors_shown():
            import_form()
        with other, errors_shown():
            other_sources()
    show_tasks(IMPORT, lambda name: st.success(f"Imported {plain(name)}."))
    with st.container():
        name = choice("Data set", names, "data")
    address.remember("data", name)  # other pages would open on a recorded set
    with st.container(), errors_shown():
        show_dataset(name)
    show_tasks(SHARE, show_report)
    deletions = st.session_state.setdefault("data deletions", [])
    with st.container():
        for done, account in deletions[-1:]:
            (st.success if done else st.error)(plain(account))
    if name != store.DEMO:
        with st.expander("Delete this set, or a person who withdraws consent"), errors_shown():
            deletion_form(name, deletions)
    next_step("scores", "see what each landmark carries")
