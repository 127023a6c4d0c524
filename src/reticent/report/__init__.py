"""Results to self-contained HTML pages."""
