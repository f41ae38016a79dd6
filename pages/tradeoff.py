import pandas as pd
import streamlit as st

from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import Protocol
from mien.core.evaluation.study.faces import faces_of
from mien.core.evaluation.study.results import Study
from mien.pages.parts import address, study_charts
from mien.pages.parts.common import choice, errors_shown, next_step, page, plain
from mien.pages.parts.study_choice import (
    chosen_attacker,
    chosen_protocol,
    chosen_study,
    show_caveats,
    show_table,
    study_launcher,
)


def show_chart(points: pd.DataFrame, curves: pd.DataFrame, face_alone: bool) -> None:
    def select() -> None:
        for point in st.session_state.trade_off.selection.points:
            address.remember("method", points.title[point["customdata"]])

    st.plotly_chart(
        study_charts.trade_off(points, curves, face_alone),
        key="trade_off",
        on_select=select,
        selection_mode="points",
        config={"displayModeBar": False},
    )
    st.caption(
        "Up and to the left is better. Whiskers are 95% intervals over people. Click a point to see its faces."
    )


def show_method(study: Study, points: pd.DataFrame, attacker: str) -> None:
    titles = sorted(points.title, key=lambda title: not title.startswith("Mien"))
    point = points[points.title == choice("Method", titles, "method")].iloc[0]
    attacker = {tables.WORST: point.worst_attacker, tables.FACE_ALONE: point.face_attacker}.get(
        attacker, attacker
    )
    st.write(
        f"The emotion is read **{point.emotion:.0f}%** of the time, and the {attacker} attacker names the person **{point.identity:.0f}%** of the time."
    )
    st.image(*faces_of(study.name, study.cells[point.name]), output_format="JPEG")
    for column, kind in zip(st.columns(2), ("emotion", "identity"), strict=True):
        matrix = study.confusion(point.name, attacker if kind == "identity" else None)
        if matrix is None:
            column.caption(
                "The recorded study holds nothing about single people, so it has no confusion matrix of them. Your own studies do."
            )
        else:
            cells = (
                matrix.stack().rename_axis(["row", "column"]).reset_index(name="value").eval("shade = value")
            )
            column.vega_lite_chart(
                cells,
                study_charts.heat_map(kind, f"True {kind}", "Judged as, % of the row", len(matrix) <= 10),
                width="stretch",
            )


def show_sweeps(curves: pd.DataFrame) -> None:
    st.subheader("How many landmarks?", anchor=False)
    st.caption(
        "Faces drawn from the k best landmarks by composite score, from k at random, and from the k worst. Strict protocol."
    )
    titles = {
        "emotion": "Emotion read, %",
        "identity": "Person named, %",
        "psnr": "PSNR, dB",
        "lpips": "LPIPS",
    }
    for column, (measure, title) in zip(st.columns(len(titles)), titles.items(), strict=True):
        column.vega_lite_chart(
            curves[["k", "way"]].assign(value=curves[measure]), study_charts.against_k(title), width="stretch"
        )


def show_results() -> None:
    study = chosen_study()
    columns = st.columns(3)
    with columns[0]:
        dataset = choice("Data set", study.datasets, "tested")
    with columns[1]:
        attacker = chosen_attacker(study)
    with columns[2]:
        protocol = chosen_protocol(study)
    points = tables.points(study, dataset, protocol, attacker)
    curves = tables.sweeps(study, dataset, attacker)
    show_chart(points, curves if protocol is Protocol.STRICT else curves[:0], attacker == tables.FACE_ALONE)
    with st.container():
        show_caveats(study, [dataset], protocol)
    show_method(study, points, attacker)
    show_sweeps(curves)
    st.subheader(f"All figures for {plain(dataset)}", anchor=False)
    show_table(
        tables.method_table(study, dataset, protocol),
        tables.file_name(study, "methods", dataset, protocol),
        tables.about(study, dataset, protocol),
    )
    st.caption(tables.WHY_NOT_CLOSER)


with page(
    "Trade-off", "How much of the emotion does each method keep, and how often can the person still be named?"
):
    with st.container(), errors_shown():
        show_results()
    study_launcher()
    next_step("generalization", "see whether landmarks chosen on one set work on another")
