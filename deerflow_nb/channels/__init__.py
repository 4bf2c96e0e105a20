"""Slack, Telegram and Feishu as ways to ask."""
