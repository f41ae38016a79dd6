import streamlit as st

from mien.core.evaluation.study import tables
from mien.pages.parts.common import choice, next_step, page
from mien.pages.parts.study_charts import heat_map
from mien.pages.parts.study_choice import (
    chosen_attacker,
    chosen_protocol,
    chosen_study,
    show_caveats,
    show_table,
)

with page(
    "Generalization",
    "Do landmarks that were chosen on one data set keep the emotion and hide the person on another?",
):
    study = chosen_study()
    columns = st.columns(4)
    with columns[0]:
        first = choice("Data set", study.datasets, "tested")
    with columns[1]:
        second = choice(
            "Paired with", [name for name in study.datasets if name != first] or [first], "paired"
        )
    with columns[2]:
        attacker = chosen_attacker(study)
    with columns[3]:
        protocol = chosen_protocol(study)
    pair = list(dict.fromkeys([first, second]))
    figures = tables.transfer(study, pair, protocol, attacker)

    labelled = figures.assign(row=figures.dataset + ", ranked on " + figures.source)
    for column, kind, title in zip(
        st.columns(2), ("emotion", "identity"), ("Emotion read, %", "Person named, %"), strict=True
    ):
        column.vega_lite_chart(
            labelled.assign(value=figures[kind]), heat_map(kind, "", title), width="stretch"
        )
    if len(pair) == 1:
        st.info(
            "This study has one data set, so it shows no generalization. Run one with two on the Trade-off page."
        )
    else:
        ranked = figures[figures.column.isin(["Above the mean", "Top 12"])]
        own, other = (
            ranked[(ranked.dataset == ranked.source) == same].emotion.mean() for same in (True, False)
        )
        st.write(
            f"Landmarks ranked on the same set keep the emotion readable **{own:.0f}%** of the time on average; ranked on the other set, **{other:.0f}%**."
        )
    show_caveats(study, pair, protocol)

    st.subheader("Measured: emotion % / identity %", anchor=False)
    show_table(tables.transfer_table(figures), f"generalization-{protocol}")
    st.subheader("Published, not measured here", anchor=False)
    show_table(tables.transfer_table(tables.published_transfer()), "published")
    st.caption(
        f"Tables 4.1 to 4.4 of {tables.THESIS}. They compare with the thesis protocol and the ignorant attacker. Mien claims no result for JAFFE."
    )
    next_step("attributes", "change only what you choose of a face")
