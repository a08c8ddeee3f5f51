"""The time of one call at the usual size, as an SVG bar chart."""

from collections.abc import Iterator
from math import ceil, log10

from .calls import STALE
from .figures import Figures, Key
from .report import PEERS, label, rounded
from .targets import DATABASES
from .workload import USUAL_SIZE

_GROUPS = (
    ("Resolve, broad (not cached)", "broad", (*DATABASES, *PEERS)),
    ("Resolve, narrow (not cached)", "narrow", (*DATABASES, *PEERS)),
    ("Check one tool (toolpolicy: a stored profile, cached)", "check", (STALE, *DATABASES, *PEERS)),
)
_WIDTH, _LEFT, _PLOT, _TOP, _ROW = 820, 270, 470, 48, 22
_SHORTEST = 1.0  # µs, where the axis starts
_OURS, _THEIRS = "#0b62c4", "#9aa4b1"


def svg(figures: Figures) -> str:
    groups = {
        title: {c: figures[key] * 1e6 for c in contenders if (key := Key(work, c, USUAL_SIZE)) in figures}
        for title, work, contenders in _GROUPS
    }
    bottom = _TOP + _ROW * sum(len(bars) + 2 for bars in groups.values()) - _ROW // 2
    title = f"Microseconds for one call at {USUAL_SIZE:,} tools. Log scale; shorter is faster."
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 32}" width="{_WIDTH}"'
            ' role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
            f"<title>{title}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            f'<text x="16" y="28" font-size="15" font-weight="600">{title}</text>',
            *_plot(groups, bottom),
            "</svg>\n",
        ]
    )


def _plot(groups: dict[str, dict[str, float]], bottom: int) -> Iterator[str]:
    decades = ceil(log10(max(time for bars in groups.values() for time in bars.values()) / _SHORTEST))

    def x(time: float) -> int:
        return _LEFT + round(_PLOT * max(0, log10(time / _SHORTEST)) / decades)

    ticks = [_SHORTEST * 10**decade for decade in range(decades + 1)]
    for tick in ticks:
        yield f'<text x="{x(tick)}" y="{bottom + 12}" text-anchor="middle" fill="#59636e">{tick:,.9g}</text>'
    y = _TOP
    for title, bars in groups.items():
        yield f'<text x="16" y="{y + 15}" font-weight="600">{title}</text>'
        for tick in ticks:
            yield f'<path d="M{x(tick)} {y + _ROW}v{_ROW * len(bars)}" stroke="#e4e8ec"/>'
        for contender, time in bars.items():
            y += _ROW
            colour = _THEIRS if contender in PEERS else _OURS
            yield f'<text x="{_LEFT - 8}" y="{y + 15}" text-anchor="end">{label(contender)}</text>'
            yield f'<rect x="{_LEFT}" y="{y + 3}" width="{x(time) - _LEFT}" height="16" fill="{colour}"/>'
            yield f'<text x="{x(time) + 6}" y="{y + 15}">{rounded(time)}</text>'
        y += 2 * _ROW
