"""Everything that needs neither torch nor streamlit, as a ladder of packages. See docs/architecture.md."""
