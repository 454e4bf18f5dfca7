"""Reading a user's words: what they state, paste and agree to, and what restates them."""
