"""What is kept on disk: run logs, threads and blobs."""
