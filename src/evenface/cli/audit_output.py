"""An audit's result in the terminal."""

import sys
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evenface.auditing.audit import each_result
from evenface.auditing.wording import data_line, threshold_line
from evenface.reports import audit_tables
from evenface.reports.audit_tables import Table
from evenface.support.progress import printable, say

FAILURES_NAMED = 10
WIDTH_IN_A_FILE = 120


def print_audit(whole: dict[str, Any]) -> None:
    console = Console(width=None if sys.stdout.isatty() else WIDTH_IN_A_FILE, highlight=False)
    console.print(_text(data_line(whole)))
    for result in each_result(whole):
        console.print(_text(f"\nAudit of {result['name']}", "bold"))
        console.print(_text(threshold_line(result)))
        for table in audit_tables.main_tables(result):
            _print_table(console, table)
        _print_findings(console, f"Findings for {result['name']}", result["findings"])
    for comparison in whole.get("comparison", ()):
        _print_table(console, audit_tables.comparison(comparison))
        _print_findings(console, "Findings", comparison["findings"])


def say_warnings(whole: dict[str, Any]) -> None:
    for result in each_result(whole):
        for warning in result["warnings"]:
            say(f"Warning ({result['name']}): {warning}")


def say_failures(result: dict[str, Any]) -> bool:
    """Name the files that couldn't be read, and say if there are any. Having no face is no failure."""
    failed = [file for file in result["skipped_files"] if not file["reason"].startswith("no_face")]
    for file in failed[:FAILURES_NAMED]:
        say(f"Skipped {file['path']}: {file['reason']}")
    if len(failed) > FAILURES_NAMED:
        say(f"{len(failed) - FAILURES_NAMED:,} more files failed; --json lists them all.")
    return bool(failed)


def _text(text: str, style: str = "") -> Text:
    """Text that can't be taken for markup or control codes."""
    return Text(printable(text), style)


def _print_findings(console: Console, title: str, findings: list[str]) -> None:
    console.print(_text(f"\n{title}", "bold"))
    bullets = RichTable.grid(padding=(0, 1))
    for finding in findings:
        bullets.add_row("-", _text(finding))
    console.print(bullets)


def _print_table(console: Console, table: Table) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in table.header:
        drawn.add_column(_text(heading), overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text("\n".join(filter(None, (c.text, c.detail)))) for c in row))
    console.print(_text(f"\n{table.title}", "bold"))
    console.print(drawn)
    if table.note:
        console.print(_text(table.note, "dim"))
