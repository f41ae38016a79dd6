"""Which landmarks carry emotion, and which identity."""
