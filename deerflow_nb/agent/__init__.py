"""The lead agent, its sub-agents and their tools."""
