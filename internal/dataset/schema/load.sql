-- Rows are only ever added: a trigger on each table refuses any other change.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE job (
  job        INTEGER PRIMARY KEY,
  command    TEXT NOT NULL,
  parameters TEXT NOT NULL,
  build      TEXT NOT NULL,
  started    TEXT NOT NULL
);

-- A job without an end was killed.
CREATE TABLE job_end (
  job        INTEGER PRIMARY KEY,
  ended      TEXT NOT NULL,
  error      TEXT NOT NULL,
  extraction TEXT NOT NULL, -- the seal of the extraction in use
  plan       TEXT NOT NULL, -- the digest of the transformation in use
  basis      TEXT NOT NULL, -- a digest of all that the counts depend on
  counts     TEXT NOT NULL  -- JSON: the balance of each entity
);

-- One entity's records, or its exports, at one location.
CREATE TABLE lane (
  lane     INTEGER PRIMARY KEY,
  entity   TEXT NOT NULL,
  location TEXT NOT NULL,
  role     TEXT NOT NULL CHECK (role IN ('sink', 'export')),
  UNIQUE (entity, location, role)
);

-- Each event holds the whole state of its record afterwards, so the last one
-- of a lane and ID is all that a later job needs.
CREATE TABLE event (
  seq     INTEGER PRIMARY KEY,
  job     INTEGER NOT NULL,
  at      TEXT NOT NULL,
  lane    INTEGER NOT NULL,
  id      TEXT NOT NULL,    -- the legacy ID, or an export's key
  kind    TEXT NOT NULL,
  loaded  TEXT NOT NULL,    -- the digest of the version that the target holds whole, or ''
  failed  TEXT NOT NULL,    -- the digest of the version that failed, or ''
  spare   INTEGER NOT NULL, -- 1 if the target may hold more than the loaded version
  state   TEXT NOT NULL     -- JSON: receipt, reason, retries, doubt
);
CREATE INDEX event_record ON event (lane, id);
CREATE INDEX event_failed ON event (lane, id) WHERE failed <> '';
CREATE INDEX event_lane ON event (lane);

CREATE TABLE waiver (
  job      INTEGER NOT NULL,
  token    TEXT NOT NULL, -- a digest of the entity, the ID and the cause
  entity   TEXT NOT NULL,
  id       TEXT NOT NULL,
  cause    TEXT NOT NULL,
  approver TEXT NOT NULL,
  reason   TEXT NOT NULL
);

-- A verify adds one row when it starts and one when it ends.
CREATE TABLE verification (
  job     INTEGER NOT NULL,
  targets TEXT NOT NULL, -- a digest of the lanes
  basis   TEXT NOT NULL, -- a digest of the plan and of the lanes' last events; '' at the start
  summary TEXT NOT NULL  -- JSON: counts by evidence and by finding
);

CREATE TABLE finding (
  job      INTEGER NOT NULL,
  kind     TEXT NOT NULL,
  location TEXT NOT NULL,
  key      TEXT NOT NULL,
  entity   TEXT NOT NULL,
  id       TEXT NOT NULL,
  detail   TEXT NOT NULL
);

CREATE VIEW jobs AS
SELECT job, command, parameters, build, started, ended, error, extraction, plan, counts
FROM job LEFT JOIN job_end USING (job);

CREATE VIEW events AS
SELECT e.seq, e.job, e.at, l.location, l.entity, l.role, e.id, e.kind, nullif(e.loaded, '') AS digest,
  json_extract(e.state, '$.reason') AS reason, json_extract(e.state, '$.retries') AS retries,
  json_extract(e.state, '$.receipt') AS receipt
FROM event e JOIN lane l USING (lane);

CREATE VIEW receipts AS
SELECT seq, job, at, location, entity, role, id, digest,
  json_extract(receipt, '$.id') AS target_id, json_extract(receipt, '$.version') AS version, receipt
FROM events
WHERE receipt IS NOT NULL AND seq IN (SELECT max(seq) FROM event GROUP BY lane, id);

CREATE VIEW objects AS
SELECT r.location, r.entity, r.role, r.id,
  json_extract(o.value, '$.key') AS key, json_extract(o.value, '$.size') AS size,
  json_extract(o.value, '$.version') AS version, json_extract(o.value, '$.sha256') AS sha256,
  json_extract(o.value, '$.evidence') AS evidence, coalesce(json_extract(o.value, '$.adopted'), 0) AS adopted,
  json_extract(o.value, '$.from.store') AS from_store, json_extract(o.value, '$.from.key') AS from_key
FROM receipts r, json_each(r.receipt, '$.objects') o;
