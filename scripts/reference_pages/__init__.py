"""The generated pages of docs/reference/. A page is a function that yields its paragraphs."""
