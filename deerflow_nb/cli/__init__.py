"""The verbs that the command line and the line magic share."""
