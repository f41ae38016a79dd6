"""Errors, files, the workspace, pools and third-party models."""
