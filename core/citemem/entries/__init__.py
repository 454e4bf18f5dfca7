"""The life of a fact, lesson or note, from its evidence to its erasure."""
