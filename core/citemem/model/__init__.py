"""The plain values that the whole core shares."""
