"""Controllable face privacy (Sim and Zhang 2015): changing chosen attributes and keeping the rest."""
