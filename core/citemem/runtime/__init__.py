"""What one opened store keeps in memory."""
