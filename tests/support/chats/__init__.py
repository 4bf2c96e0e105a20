"""Chat platforms on loopback. Each keeps its documented protocol and limits, and notes any breach."""
