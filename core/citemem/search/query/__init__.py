"""Reading a query."""
