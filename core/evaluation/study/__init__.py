"""What a study tests and what it found, without the torch that runs it."""
