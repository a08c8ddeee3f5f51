"""Reading metrics with Prometheus's own parser."""

from prometheus_client.parser import text_string_to_metric_families


def samples(text):
    """By short names, such as `revision` and `decisions_total admit direct`."""
    found = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert all(sample.name.startswith("toolpolicy_") for sample in found)
    return {_name(sample): sample.value for sample in found}


def _name(sample):
    labels = [value for _, value in sorted(sample.labels.items(), reverse=True)]
    return " ".join([sample.name.removeprefix("toolpolicy_"), *labels])


def counted(found):
    """The counters that have risen."""
    return {name: value for name, value in found.items() if "_total" in name and value}
