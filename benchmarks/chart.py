"""Draw the chart in docs/performance.md: python -m benchmarks.chart build/bench.json."""

import json
import math
import sys
from pathlib import Path
from typing import Any

_OUTPUT = Path("docs/performance.svg")
_NAMES = [
    *("capture", "pipeline", "latency", "promote", "history", "first_load", "reconcile"),
    *("backup_first", "backup_unchanged", "restore", "replay"),
]
_WIDTH, _ROW, _TOP = 680, 24, 48
_TARGET_X, _DOUBLING = 370, 70


def _share_of_target(result: dict[str, Any]) -> float:
    """Above 1 is better than the target, whichever way the ratio goes."""
    both = result["ratio"] / result["target"], result["target"] / result["ratio"]
    return float(max(both) if result["met"] else min(both))


def _x(share: float) -> float:
    return round(_TARGET_X + _DOUBLING * max(-3, min(math.log2(share), 3)), 1)


def draw(results: dict[str, dict[str, Any]]) -> str:
    height = _TOP + _ROW * len(_NAMES) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"'
        f' width="{_WIDTH}" font-family="sans-serif" font-size="13">',
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
        '<text x="8" y="18">Each job as a multiple of its target. Further right is better.</text>',
    ]
    for share in (0.25, 0.5, 1, 2, 4):
        label, x = "target" if share == 1 else f"{share}", _x(share)
        parts.append(f'<text x="{x}" y="{_TOP - 8}" text-anchor="middle">{label}</text>')
        parts.append(f'<path d="M{x} {_TOP - 2}V{height - 8}" stroke="#ccc"/>')
    for row, name in enumerate(_NAMES):
        result, y = results[name], _TOP + _ROW * row + _ROW // 2
        share, colour = _share_of_target(result), "#0072b2" if result["met"] else "#d55e00"
        parts.append(f'<text x="8" y="{y + 4}">{name}</text>')
        parts.append(
            f'<path d="M{_TARGET_X} {y}H{_x(share)}" stroke="{colour}" stroke-width="14"/>'
        )
        verdict = f"{share:.2f} {'met' if result['met'] else 'missed'}"
        parts.append(f'<text x="{_WIDTH - 8}" y="{y + 4}" text-anchor="end">{verdict}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    found = (result for file in sys.argv[1:] for result in json.loads(Path(file).read_text()))
    _OUTPUT.write_text(draw({result["name"]: result for result in found}))
