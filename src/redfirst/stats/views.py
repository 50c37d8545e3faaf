"""`stats` for a terminal, as JSON and as a page."""

from collections.abc import Iterator

from click import style

from redfirst.model import as_json
from redfirst.reports.terminal import plain
from redfirst.stats.model import Measure, QuietTest, Stats

FORMATS = ("terminal", "json", "html")
SHOWN = 5


def render(stats: Stats, form: str) -> str:
    if form == "json":
        return as_json(stats)
    if form == "html":
        from redfirst.reports.html import page

        return page("stats", stats=stats, figure=figure)
    return "\n".join(_terminal(stats))


def figure(measure: Measure, month: str) -> str:
    if month not in measure.months:
        return "-"
    value = measure.months[month].value
    if measure.unit == "share":
        return f"{value:.0%}"
    if measure.unit == "seconds":
        return f"{value / 3600:.1f} h" if value >= 5400 else f"{value / 60:.0f} min"
    return f"{value / 1000:,.0f}k" if value >= 10_000 else f"{round(value, 1):g}"


def quiet_line(one: QuietTest) -> str:
    said = f"  {one.sabotage}{': ' * bool(one.why)}{one.why}" * bool(one.sabotage)
    return plain(f"  {one.runs:>5} run{'s' if one.runs != 1 else ' '}  {one.test}{said}")


def _terminal(stats: Stats) -> Iterator[str]:
    yield style(f"{'':27}" + "".join(f"{month:>13}" for month in stats.months), dim=True)
    for measure in stats.measures:
        counted = {month: f" of {p.of}" * (measure.unit == "share") for month, p in measure.months.items()}
        cells = "".join(f"{figure(measure, month) + counted.get(month, ''):>13}" for month in stats.months)
        none = style(f"      no data; it comes from {measure.source}", dim=True)
        yield f"{measure.title:27}{cells if measure.months else none}"
    if stats.caught:
        yield style("\nWhat the gate caught", bold=True)
        yield from (plain(f"  {count:>5}  {kind}") for kind, count in stats.caught.items())
    if stats.proposals:
        yield style("\nMistakes that came twice", bold=True)
    for proposal in stats.proposals:
        yield plain(f"  {proposal.times:>5}  {proposal.mistake}")
        yield f"         {style(f'→ {proposal.home}.', fg='cyan')} {plain(proposal.action)}"
    if stats.silent_rules:
        yield style("\nRules that have never fired, and may be worth pruning", bold=True)
        yield from (plain(f"  {rule}") for rule in stats.silent_rules)
    yield style("\nTests that have never failed", bold=True)
    if not stats.tests_known:
        yield "  No data; it comes from `check`, and from JUnit XML through `stats import`."
    else:
        yield from map(quiet_line, stats.never_failed[:SHOWN])
        hint = " `stats tests --sabotage` tells the idle from the empty." * bool(stats.never_failed)
        yield f"  {len(stats.never_failed)} of {stats.tests_known}.{hint}"
