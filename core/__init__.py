"""Faces, media, anonymizers and analysis. Imports neither torch nor streamlit."""
