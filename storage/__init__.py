"""The store on SQLite and PostgreSQL: tables, statements and migrations."""
