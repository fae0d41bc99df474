-- What the extraction and the transformation share. A record has the same seq
-- in both.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE entity (
  entity  INTEGER PRIMARY KEY,
  name    TEXT NOT NULL UNIQUE,
  first   INTEGER NOT NULL, -- its records are those with seq from first to last
  last    INTEGER NOT NULL,
  summary TEXT NOT NULL     -- JSON: counts, field usage, inputs, rules, warnings
);

-- {"file": ..., "names": [...]}, stored once for the records that share it.
CREATE TABLE layout (layout INTEGER PRIMARY KEY, body TEXT NOT NULL);

-- Every record that is not planned.
CREATE TABLE dropped (
  seq     INTEGER PRIMARY KEY,
  outcome TEXT NOT NULL CHECK (outcome IN ('excluded', 'rejected')),
  rule    TEXT NOT NULL,
  reason  TEXT NOT NULL
);

-- Records lie in blocks of about 128 KB, which takes a fraction of the time that
-- a row for each does. The views take them apart.
CREATE TABLE block (
  first   INTEGER PRIMARY KEY, -- the seq of its first record
  entity  INTEGER NOT NULL,
  crc     INTEGER NOT NULL, -- the CRC-32C of data, checked at each read
  data    TEXT NOT NULL, -- a JSON list, with a line for each record: [id, layout, line, [values], {path, contents, refs}]
  changes TEXT NOT NULL  -- likewise: [[rule, field, old, new], ...], without new if the record still has it
);

CREATE VIEW stored AS
SELECT e.name AS entity, json_extract(r.value, '$[0]') AS id, b.first + r.key AS seq, r.value AS data, b.first AS block,
  coalesce((SELECT body FROM layout WHERE layout = json_extract(r.value, '$[1]')), json_extract(r.value, '$[1]')) AS layout
FROM entity e
CROSS JOIN block b ON b.first BETWEEN e.first AND e.last
CROSS JOIN json_each(b.data) r;

CREATE VIEW records AS
SELECT r.entity, r.id, r.seq, json_extract(r.layout, '$.file') AS file, json_extract(r.data, '$[2]') AS line,
  coalesce(d.outcome, 'planned') AS outcome, d.rule, d.reason,
  (SELECT group_concat(value, '/') FROM json_each(r.data, '$[4].path')) AS path,
  json_extract(r.data, '$[4].contents') AS contents,
  json_extract(r.data, '$[4].refs') AS refs
FROM stored r
LEFT JOIN dropped d USING (seq);

CREATE VIEW fields AS
SELECT r.entity, r.id, r.seq, json_extract(r.layout, '$.names[' || f.key || ']') AS field,
  CASE f.type WHEN 'object' THEN (SELECT value FROM json_each(f.value)) ELSE f.value END AS value,
  CASE f.type WHEN 'object' THEN (SELECT key FROM json_each(f.value)) WHEN 'array' THEN 'list' ELSE 'text' END AS kind
FROM stored r
CROSS JOIN json_each(r.data, '$[3]') f;

CREATE VIEW inputs AS
SELECT e.name AS entity, json_extract(i.value, '$.store') AS store, json_extract(i.value, '$.key') AS key,
  json_extract(i.value, '$.size') AS size, json_extract(i.value, '$.sha256') AS sha256
FROM entity e, json_each(e.summary, '$.inputs') i;
