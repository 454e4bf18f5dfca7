"""One module for each page. A page is a function from a `Visit` to a template and its values."""
