from colsieve.tables import as_table as open_table
write_columns=None
