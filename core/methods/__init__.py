"""The methods that replace a face, behind one interface."""
