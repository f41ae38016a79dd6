"""The study: every anonymizer, judged on emotion, identity and image quality."""
