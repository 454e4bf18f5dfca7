"""Adding the plugin to a DSH profile, and taking it out."""
