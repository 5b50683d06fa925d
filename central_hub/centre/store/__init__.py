"""The centre's database: an SQLite file or PostgreSQL, with the same queries for both."""
