"""Results as Markdown, for a bug report or a pull request."""
