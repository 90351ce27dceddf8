"""The row of totals that people add below a table in a spreadsheet."""

from cislink.files.tables import Table


def without_total(table: Table, names: int) -> Table:
    """The table without its last row, if the column `names` calls that a total."""
    if len(table) and str(table.frame[str(names)][-1]).strip(": ").casefold() in ("total", "totals", "sum"):
        return Table(table.layout, table.frame[:-1])
    return table
