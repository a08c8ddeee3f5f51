"""The API in this process."""

from contextlib import closing, contextmanager

from toolpolicy import create_app


@contextmanager
def served(url, token):
    """Gives a function that posts to a route. Afterwards all that was asked is in the activity."""
    app = create_app(url)

    def post(route, body, **headers):
        headers["Authorization"] = f"Bearer {token}"
        return app.test_client().post(f"/api/v1/{route}", json=body, headers=headers)

    with closing(app.extensions["toolpolicy"]):
        yield post
