"""The interview as an API, a page and a static site."""
