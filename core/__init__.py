"""Faces, media, anonymizers and analysis. Imports neither torch nor streamlit."""

VERSION = "0.1.0"
