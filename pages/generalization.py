from itertools import permutations

import streamlit as st

from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import THESIS_GAN
from mien.pages.parts.common import choice, next_step, page, plain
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
    columns = st.columns(5)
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
    with columns[4]:
        names = {THESIS_GAN: "The thesis's GAN", "landmarks": "Mien's generator"}
        generator = choice("Drawn by", tables.generators_of(study, protocol), "generator", names.__getitem__)
    pair = list(dict.fromkeys([first, second]))
    figures = tables.transfer(study, pair, protocol, attacker, generator)

    labelled = figures.assign(row=figures.dataset + ", ranked on " + figures.source)
    chances = study.table.drop_duplicates("dataset").set_index("dataset")
    for column, kind, title in zip(
        st.columns(2), ("emotion", "identity"), ("Emotion read, %", "Person named, %"), strict=True
    ):
        chance = figures.dataset.map(chances[f"{kind}_chance"])
        shown = labelled.assign(value=figures[kind], shade=100 * (figures[kind] - chance) / (100 - chance))
        column.vega_lite_chart(shown, heat_map(kind, "", title), width="stretch")
    st.caption(
        f"Colour is the distance above each set's chance. Faces are drawn by {tables.GENERATORS[generator]}. "
        "Each set has judges of its own, trained on other people or photos of it."
    )
    if len(pair) == 1:
        st.info(
            "This study has one data set, so it shows no generalization. Run one with two on the Trade-off page."
        )
    else:
        for dataset, ranked in figures[figures.column == "Top 12"].groupby("dataset", sort=False):
            own, other = (ranked[(ranked.source == dataset) == same].emotion.item() for same in (True, False))
            st.write(
                f"On {plain(str(dataset))}, its own top 12 keep the emotion readable **{own:.0f}%** of the time, and the other set's **{other:.0f}%**."
            )
    show_caveats(study, pair, protocol)

    st.subheader("Measured: emotion % / identity %", anchor=False)
    show_table(
        tables.transfer_table(figures),
        tables.file_name(study, "generalization", *pair, generator, protocol, attacker),
        tables.about_transfer(study, pair, protocol, attacker, generator),
    )
    for dataset, other in permutations(pair, 2):
        if len(across := tables.across_table(study, dataset, other)):
            st.subheader(f"A judge from {plain(other)} reads {plain(dataset)}", anchor=False)
            show_table(
                across,
                tables.file_name(study, "emotion", dataset, "judged by", other, "strict"),
                tables.about_across(study, dataset, other),
            )
    st.subheader("Published, not measured here", anchor=False)
    show_table(
        tables.transfer_table(tables.published_transfer()),
        "published",
        f"Tables 4.1 to 4.4 of {tables.THESIS}. They compare with the thesis protocol and the ignorant attacker. Mien claims no result for JAFFE.",
    )
    next_step("attributes", "change only what you choose of a face")
