-- The records of entities with a sink. The digest covers all that the target
-- gets, so a new one means a new write.
CREATE TABLE record (seq INTEGER PRIMARY KEY, entity INTEGER NOT NULL, id TEXT NOT NULL, digest TEXT NOT NULL);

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
SELECT entity, id, seq, step, rule, field,
  CASE json_type(change, '$[2]') WHEN 'object' THEN (SELECT value FROM json_each(change, '$[2]'))
    ELSE json_extract(change, '$[2]') END AS old,
  CASE json_type(holder, place) WHEN 'object' THEN (SELECT value FROM json_each(holder, place))
    ELSE json_extract(holder, place) END AS new
FROM (
  SELECT r.entity, r.id, r.seq, c.key + 1 AS step, c.value AS change, json_extract(c.value, '$[1]') AS field,
    json_extract(e.summary, '$.rules[' || json_extract(c.value, '$[0]') || '].name') AS rule,
    CASE json_array_length(c.value) WHEN 4 THEN c.value ELSE r.data END AS holder,
    CASE json_array_length(c.value) WHEN 4 THEN '$[3]'
      ELSE '$[3][' || (SELECT n.key FROM json_each(r.layout, '$.names') n WHERE n.value = json_extract(c.value, '$[1]')) || ']' END AS place
  FROM stored r
  CROSS JOIN entity e ON e.name = r.entity
  CROSS JOIN json_each((SELECT json_extract(changes, '$[' || (r.seq - r.block) || ']') FROM block WHERE first = r.block)) c
);

CREATE VIEW targets AS
SELECT e.name AS entity, r.id, r.seq, c.key
FROM claim c
JOIN record r USING (seq)
JOIN entity e USING (entity)
WHERE r.seq NOT IN (SELECT seq FROM dropped);
