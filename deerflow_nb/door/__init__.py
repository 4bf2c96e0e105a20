"""What the client does, a file to a job."""
