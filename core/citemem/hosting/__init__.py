"""What adapters are built on: `Host` and `Conversation`."""
