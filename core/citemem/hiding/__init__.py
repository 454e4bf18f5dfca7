"""Which sentences carry a claim, and the links that mark them as forgotten or superseded."""
