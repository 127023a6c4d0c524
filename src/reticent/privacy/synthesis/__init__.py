"""A private summary of real users, and made-up users drawn from it. See docs/privacy.md."""
