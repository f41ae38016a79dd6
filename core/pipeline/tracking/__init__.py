"""Following faces through a clip, so that each keeps one stand-in and none shows for a frame."""
