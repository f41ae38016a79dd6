"""Training the two networks that find the faces which YuNet misses."""
