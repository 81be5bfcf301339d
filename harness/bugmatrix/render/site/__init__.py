"""The static site. Text reaches a page only through Jinja's escaping or a script's textContent."""
