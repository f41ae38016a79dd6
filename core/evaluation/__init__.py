"""Attackers, scores and splits; the audit; the plan and results of a study."""
