"""What a store, an index and a retriever must do."""
