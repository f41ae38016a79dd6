import streamlit as st

st.set_page_config(page_title="Mien", layout="wide", initial_sidebar_state=220)
st.navigation(
    {
        "Use": [st.Page("pages/anonymize.py", title="Anonymize")],
        "Landmarks": [
            st.Page("pages/data.py", title="Data sets"),
            st.Page("pages/scores.py", title="Landmark scores"),
            st.Page("pages/ranking.py", title="Ranking"),
        ],
    }
).run()
