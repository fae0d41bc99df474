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

CREATE VIEW records AS
SELECT e.name AS entity, r.id, r.seq,
  json_extract(coalesce(l.body, json_extract(r.data, '$[0]')), '$.file') AS file,
  json_extract(r.data, '$[1]') AS line,
  coalesce(d.outcome, 'planned') AS outcome, d.rule, d.reason,
  (SELECT group_concat(value, '/') FROM json_each(r.data, '$[3].path')) AS path,
  json_extract(r.data, '$[3].contents') AS contents,
  json_extract(r.data, '$[3].refs') AS refs
FROM entity e
JOIN record r USING (entity)
LEFT JOIN layout l ON l.layout = json_extract(r.data, '$[0]')
LEFT JOIN dropped d USING (seq);

CREATE VIEW fields AS
SELECT e.name AS entity, r.id, r.seq,
  json_extract(coalesce(l.body, json_extract(r.data, '$[0]')), '$.names[' || f.key || ']') AS field,
  CASE f.type WHEN 'object' THEN (SELECT value FROM json_each(f.value)) ELSE f.value END AS value,
  CASE f.type WHEN 'object' THEN (SELECT key FROM json_each(f.value)) WHEN 'array' THEN 'list' ELSE 'text' END AS kind
FROM entity e
JOIN record r USING (entity)
LEFT JOIN layout l ON l.layout = json_extract(r.data, '$[0]')
JOIN json_each(r.data, '$[2]') f;

CREATE VIEW inputs AS
SELECT e.name AS entity, json_extract(i.value, '$.store') AS store, json_extract(i.value, '$.key') AS key,
  json_extract(i.value, '$.size') AS size, json_extract(i.value, '$.sha256') AS sha256
FROM entity e, json_each(e.summary, '$.inputs') i;
