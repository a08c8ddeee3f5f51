"""What every page has in common."""

from flask import url_for
from flask_admin import BaseView

from ..state import can


class View(BaseView):
    _default_view: str
    in_menu_for: str | None = "viewer"  # only the menu reads this; each route declares its own `needs`

    def is_visible(self) -> bool:
        return self.in_menu_for is not None and can(self.in_menu_for)

    def home_url(self) -> str:
        """Flask-Admin's own menu keeps the first URL that it builds, with that request's prefix."""
        return url_for(f"{self.endpoint}.{self._default_view}")
