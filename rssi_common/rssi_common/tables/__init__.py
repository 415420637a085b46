"""A reader for tables as people save them. Unlike the rest of rssi_common, it loads polars.

`table.open_table` finds the header and yields blocks of rows. Each `cells.Column` of a block gives
its cells as text or numbers, and `times.TimeParser` gives them as times. Errors name the line.
`consignment.read_consignment` reads a dispatcher's table of packages, also from a workbook.
"""
