"""Long work in a process of its own: what is asked for, and how far it has come."""
