CREATE TABLE record (
  seq     INTEGER PRIMARY KEY,
  entity  INTEGER NOT NULL,
  id      TEXT NOT NULL,
  digest  TEXT NOT NULL, -- of all that the target gets; a new one means a new write
  data    TEXT NOT NULL, -- [layout, line, [values], {path, contents, refs}]
  changes TEXT NOT NULL  -- [[rule, field, old, new], ...], without new if data still has it
);

-- The names that records want in a target. Exports have seq 0.
CREATE TABLE claim (
  seq    INTEGER NOT NULL,
  place  INTEGER NOT NULL, -- one number for each target
  key    TEXT NOT NULL,
  folded TEXT NOT NULL     -- the key as that target compares it
);

-- The records that a record needs loaded first.
CREATE TABLE ref (seq INTEGER NOT NULL, entity INTEGER NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL);

-- How many generations of its own entity lie above a record, if any.
CREATE TABLE level (seq INTEGER PRIMARY KEY, level INTEGER NOT NULL);

CREATE VIEW changes AS
SELECT e.name AS entity, r.id, r.seq, c.key + 1 AS step,
  json_extract(e.summary, '$.rules[' || json_extract(c.value, '$[0]') || '].name') AS rule,
  json_extract(c.value, '$[1]') AS field,
  CASE json_type(c.value, '$[2]') WHEN 'object' THEN (SELECT value FROM json_each(c.value, '$[2]'))
    ELSE json_extract(c.value, '$[2]') END AS old,
  CASE coalesce(json_type(c.value, '$[3]'), 'final')
    WHEN 'final' THEN (SELECT value FROM fields f WHERE f.seq = r.seq AND f.field = json_extract(c.value, '$[1]'))
    WHEN 'object' THEN (SELECT value FROM json_each(c.value, '$[3]'))
    ELSE json_extract(c.value, '$[3]') END AS new
FROM entity e
JOIN record r USING (entity)
JOIN json_each(r.changes) c;

CREATE VIEW targets AS
SELECT e.name AS entity, r.id, r.seq, c.key
FROM claim c
JOIN record r USING (seq)
JOIN entity e USING (entity)
WHERE r.seq NOT IN (SELECT seq FROM dropped);
