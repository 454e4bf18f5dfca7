"""Deciding whose memory, and which project's, a call is for."""
