"""Flags in, tables out. No logic lives here."""
