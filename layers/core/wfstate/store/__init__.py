"""The ports for rows and for files, and the retries and resends of calls to the row store."""
