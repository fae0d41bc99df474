CREATE TABLE record (
  seq    INTEGER PRIMARY KEY,
  entity INTEGER NOT NULL,
  id     TEXT NOT NULL,
  data   TEXT NOT NULL -- [layout, line, [values], {path, contents, refs}]
);
