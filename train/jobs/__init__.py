"""The worker process, and a user's training run."""
