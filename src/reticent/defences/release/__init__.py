"""Edits that make a copy of the ratings safer to hand over."""
