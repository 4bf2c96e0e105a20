"""What needs a real terminal. Only this package imports rich and prompt_toolkit."""
