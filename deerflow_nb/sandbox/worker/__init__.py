"""The program inside every sandbox. Its source is sent over the stream, so it imports little."""
