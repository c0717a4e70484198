"""The process of one hosted job. Only the server starts it."""
