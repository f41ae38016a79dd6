from pathlib import Path

import streamlit as st

from mien.core.base.choices import FolderLayout, Verdict
from mien.core.base.errors import MienError, in_one_line
from mien.core.base.keys import Key
from mien.core.datasets import sources, store
from mien.core.datasets.dataset import CONFLICT, DUPLICATE, Dataset, Options
from mien.core.media.previews import jpeg
from mien.core.workflows import dataset_previews, deletion
from mien.core.workflows.anonymizing import anonymize_files
from mien.pages.parts.common import (
    choice,
    download_table,
    errors_shown,
    heading,
    next_step,
    plain,
    show_verdict,
    with_progress,
)


def opened(dataset: Dataset) -> None:
    st.session_state["chosen data"] = dataset.name
    st.rerun()


def typed_path(text: str) -> Path:
    """File managers copy paths in quotes."""
    return Path(text.strip().strip("\"'")).expanduser()


def import_form() -> None:
    with st.form("import", border=False):
        typed = st.text_input("Folder, zip or manifest on this computer", placeholder="~/faces/jaffe").strip()
        upload = st.file_uploader("Or upload a zip", type="zip")
        name = st.text_input("Name", placeholder="By default, the folder's or the zip's")
        layout = st.selectbox(
            "Layout of the folders",
            FolderLayout,
            index=None,
            placeholder="By default, told by the names",
            help="What the last names of a photo's path stand for. `emotion/person` reads `happy/Ada.jpg`.",
        )
        all_views = st.checkbox("Use the side views of London and KDEF too")
        keep_duplicates = st.checkbox("Keep copies of one picture, as the thesis does")
        filtered = st.checkbox(
            "Keep only faces with 95% of their landmarks in the face's box (always on for FDF)"
        )
        if st.form_submit_button("Import", type="primary"):
            if bool(typed) == bool(upload):
                raise MienError("Give either a path or a zip.")
            path = Path(upload.name) if upload else typed_path(typed)
            options = Options(all_views, keep_duplicates, 0.95 if filtered else None, layout)
            opened(
                store.import_dataset(upload or path, name or store.default_name(path), options, with_progress)
            )
    st.caption(
        "Mien knows Yale, JAFFE, KDEF, CK+, London, FairFace and FDF by their layout. Any other set needs "
        "`person/emotion/` folders, or a CSV or xlsx manifest with the columns `file`, `person` and `emotion`."
    )


def other_sources() -> None:
    st.write(f"**London** is open: 102 people, neutral and smiling. {sources.LONDON_CREDIT}.")
    if st.button("Download London", help="This contacts github.com."):
        with st.spinner("Fetching the London set"):
            opened(sources.download_london(with_progress))
    st.write(
        "Request these from their makers: "
        + ", ".join(f"[{n}]({url})" for n, url in sources.GATED.items())
        + "."
    )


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
        download_table("Download as CSV", grid.reset_index(), "people.csv")
    for tab, (title, table) in zip(others, tables.items(), strict=True):
        with tab:
            if table.empty:
                st.write("None.")
            else:
                st.dataframe(table, hide_index=True)
                download_table("Download as CSV", table, f"{title.lower()}.csv")


def share_form(dataset: Dataset) -> None:
    from mien.core.workflows.sharing import unknown_labels

    contents = "Portraits with new file names and person ids, the emotion labels, and an audit."
    with st.form("share", border=False):
        typed = st.text_input("New folder on this computer", placeholder="~/faces/to-share", help=contents)
        onnx = st.text_input(
            "Recogniser for the audit, an ONNX file", placeholder="By default, SFace"
        ).strip()
        linkable = st.checkbox("Keep one stand-in for each person (pseudonymization)")
        if labels := unknown_labels(dataset):
            st.warning(plain(f"Mien doesn't know these labels: {', '.join(map(repr, labels))}."))
        confirmed = not labels or st.checkbox(
            "These labels name nobody, and may be published", key=f"labels {dataset.name} {labels}"
        )
        if st.form_submit_button("Write the copy"):
            if not typed.strip():
                raise MienError("Name a folder for the copy.")
            if not confirmed:
                raise MienError("Confirm the labels first, or correct them and import the set again.")
            report = anonymize_files(
                dataset,
                typed_path(typed),
                key=Key(),
                linkable=linkable,
                confirmed_labels=labels,
                recognizer=typed_path(onnx) if onnx else None,
                progress=with_progress,
                notify=lambda _: None,  # the form says it
            )
            *lines, conclusion = report.lines()
            show_verdict(report.verdict or Verdict.FAILED, [conclusion])
            st.text("\n".join(lines))


def delete(reports: list[tuple[bool, str]], turn: int, name: str, person: str | None, account: str) -> None:
    """A confirmation serves for one turn, so a second click finds it spent."""
    if len(reports) != turn:
        return
    try:
        deletion.delete_dataset(name) if person is None else deletion.withdraw_person(name, person)
        reports.append((True, account))
    except (MienError, OSError) as error:
        reports.append((False, in_one_line(error)))


def deletion_form(dataset: Dataset, reports: list[tuple[bool, str]]) -> None:
    name, turn = dataset.name, len(reports)
    people = sorted({entry.person for entry in dataset.entries} - {""})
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


heading(
    "Data sets",
    "Bring faces that are labelled with person and emotion. Mien finds their landmarks once and shows what it kept.",
)
with errors_shown():
    names = store.dataset_names()
    with st.expander("Add a data set", expanded=len(names) == 1):
        own, other = st.columns([3, 2], gap="large")
        with own:
            import_form()
        with other:
            other_sources()
    with st.spinner("Opening"):
        dataset = store.load_dataset(choice("Data set", names, "data"))
    st.write(f"{dataset.summary()}. Layout: {dataset.layout}.")
    if dataset.synthetic:
        st.info(
            "These people are synthetic: Mien's generator invented them. They show how the pages work, and prove nothing."
        )
    show_samples(dataset)
    show_tables(dataset)
    with st.expander("Make an anonymized copy to share"):
        share_form(dataset)
    deletions = st.session_state.setdefault("data deletions", [])
    with st.container():
        for done, account in deletions[-1:]:
            (st.success if done else st.error)(plain(account))
    if dataset.stored:
        with st.expander("Delete this set, or a person who withdraws consent"):
            deletion_form(dataset, deletions)
    next_step("scores", "see what each landmark carries")
