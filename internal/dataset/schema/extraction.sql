-- Finds records by their ID.
CREATE TABLE record (seq INTEGER PRIMARY KEY, entity INTEGER NOT NULL, id TEXT NOT NULL);
