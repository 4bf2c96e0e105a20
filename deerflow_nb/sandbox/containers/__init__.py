"""Sandboxes in Docker containers and Kubernetes pods, with which the host shares only a byte stream."""
