import streamlit as st

st.set_page_config(page_title="Mien", layout="wide", initial_sidebar_state=220)
st.navigation(
    {
        "": [
            st.Page("pages/overview.py", title="Overview", default=True),
            st.Page("pages/anonymize.py", title="Anonymize"),
        ],
        "Research": [
            st.Page("pages/data.py", title="Data sets"),
            st.Page("pages/scores.py", title="Landmark scores"),
            st.Page("pages/ranking.py", title="Ranking"),
            st.Page("pages/training.py", title="Training"),
        ],
        "Evidence": [
            st.Page("pages/tradeoff.py", title="Trade-off"),
            st.Page("pages/generalization.py", title="Generalization"),
        ],
        "Selective change": [st.Page("pages/attributes.py", title="Attributes")],
    },
    expanded=True,
).run()
