package dataset

// A Lane is one entity's records, or its exports, at one location.
type Lane struct {
	Number                 int64
	Entity, Location, Role string
}

// Lanes returns every lane that has been used, oldest first.
func (l *Ledger) Lanes() ([]Lane, error) {
	return all(l.db, func(n *Lane) []any { return []any{&n.Number, &n.Entity, &n.Location, &n.Role} },
		"SELECT lane, entity, location, role FROM lane ORDER BY lane")
}

// AddLane records a lane, and returns its number.
func (l *Ledger) AddLane(n Lane) (int64, error) {
	return value[int64](l.db, "INSERT INTO lane VALUES (NULL, ?, ?, ?) RETURNING lane", n.Entity, n.Location, n.Role)
}

// An Event is a step in one record's history, with its state afterwards.
// A record without a history has the zero Event.
type Event struct {
	Job            int64
	At, ID, Kind   string
	Loaded, Failed string
	Spare          bool
	State          string
}

// Append records events durably, all or none.
func (l *Ledger) Append(job, lane int64, events []Event) error {
	args, at := make([]any, 0, 9*len(events)), any(now())
	for _, e := range events {
		args = append(args, job, at, lane, e.ID, e.Kind, e.Loaded, e.Failed, e.Spare, e.State)
	}
	return l.insertAtomically("INTO event", "(NULL,?,?,?,?,?,?,?,?,?)", args)
}

// History returns a record's events in a lane, oldest first.
func (l *Ledger) History(lane int64, id string) ([]Event, error) {
	return all(l.db, func(e *Event) []any { return []any{&e.Job, &e.At, &e.ID, &e.Kind, &e.Loaded, &e.Failed, &e.State} },
		"SELECT job, at, id, kind, loaded, failed, state FROM event INDEXED BY event_record WHERE lane = ? AND id = ? ORDER BY seq", lane, id)
}

// Last returns a record's newest event in a lane.
func (l *Ledger) Last(lane int64, id string) (Event, error) {
	list, err := all(l.db, func(e *Event) []any { return []any{&e.ID, &e.Loaded, &e.Failed, &e.State} },
		"SELECT id, loaded, failed, state FROM event INDEXED BY event_record WHERE lane = ? AND id = ? ORDER BY seq DESC LIMIT 1", lane, id)
	if len(list) == 0 {
		return Event{}, err
	}
	return list[0], err
}

// Head returns the number of a lane's newest event, or 0. If any kinds are
// given, only those count.
func (l *Ledger) Head(lane int64, kinds ...string) (int64, error) {
	return value[int64](l.db, `SELECT seq FROM event INDEXED BY event_lane
		WHERE lane = ? AND (? OR kind IN (SELECT value FROM json_each(?))) ORDER BY seq DESC LIMIT 1`, lane, len(kinds) == 0, jsonList(kinds))
}

// Known returns how many records have a history in a lane.
func (l *Ledger) Known(lane int64) (int64, error) {
	return value[int64](l.db, "SELECT count(*) FROM (SELECT DISTINCT id FROM event INDEXED BY event_record WHERE lane = ?)", lane)
}
