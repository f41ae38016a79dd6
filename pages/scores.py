import streamlit as st

from mien.core.analysis.tables import score_table, with_positions
from mien.pages.parts.analysis_choice import chosen_analyses
from mien.pages.parts.common import download_table, next_step, page, plain, slug
from mien.pages.parts.landmark_charts import linked_scores

with page("Landmark scores", "Which points of a face move with the emotion, and which tell people apart?"):
    analyses, frame = chosen_analyses()
    for name, analysis in analyses.items():
        table = score_table(analysis)
        by_region = table.groupby("region")[["emotion", "identity"]].mean().idxmax()
        st.subheader(plain(name), anchor=False)
        st.caption(f"{analysis.description}.")
        st.write(
            f"On average, emotion shows most in the **{by_region.emotion}** and identity in the **{by_region.identity}**."
        )
        for column, kind in zip(st.columns(2, gap="large"), ("emotion", "identity"), strict=True):
            column.vega_lite_chart(
                with_positions(table), linked_scores(kind), width="stretch", key=f"{kind} {name}"
            )
        download_table(f"Download {plain(name)} as CSV", table, f"landmark-scores-{slug(name)}-{frame}.csv")
    st.caption(
        "A Fisher score is how far a position differs between classes, over how far it differs within one (Ramesh "
        "2021, equations 2.1 and 2.2). A landmark's score is the sum of its x and y parts. Point at a bar or a dot to see both."
    )
    next_step("ranking", "rank the landmarks and choose how many to keep")
