"""The commands that make what Mien ships in assets/."""
