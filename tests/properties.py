"""How many examples a property test tries."""

from hypothesis import HealthCheck, settings

FULL, QUICK = 100, 20  # for a test that does not say


def choose_examples(full):
    fixed = {"derandomize": True, "database": None, "deadline": None}
    most = FULL if full else QUICK
    settings.register_profile("seeded", max_examples=most, suppress_health_check=list(HealthCheck), **fixed)
    settings.load_profile("seeded")


def scaled(count):
    """A count of examples, or of what they should find: all of it with `--full`, and otherwise a fifth."""
    return max(1, count * settings.default.max_examples // FULL)
