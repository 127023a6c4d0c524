"""The parts of `protect`: its settings, searches, closing audit and result."""
