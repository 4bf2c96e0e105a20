"""Settings, where they are found, and which of them are trusted."""
