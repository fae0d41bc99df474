package dataset

import "iter"

// A Job is one command that changed the work folder or a target.
type Job struct {
	Number                     int64
	Command, Parameters, Build string
	Started, Ended, Error      string
	Extraction, Plan           string
	Basis, Counts              string
}

// StartJob records the start of a job, and returns its number. Only then can
// anything else be written to the ledger.
func (l *Ledger) StartJob(j Job) (int64, error) {
	if err := l.unseal(); err != nil {
		return 0, err
	}
	return value[int64](l.db, "INSERT INTO job VALUES (NULL, ?, ?, ?, ?) RETURNING job", j.Command, j.Parameters, j.Build, now())
}

// EndJob records how a job ended.
func (l *Ledger) EndJob(j Job) error {
	return l.exec("INSERT INTO job_end VALUES (?, ?, ?, ?, ?, ?, ?)", j.Number, now(), j.Error, j.Extraction, j.Plan, j.Basis, j.Counts)
}

// Jobs returns every job, oldest first.
func (l *Ledger) Jobs() ([]Job, error) {
	return all(l.db, func(j *Job) []any {
		return []any{&j.Number, &j.Command, &j.Parameters, &j.Build, &j.Started, &j.Ended, &j.Error, &j.Extraction, &j.Plan, &j.Counts}
	}, `SELECT job, command, parameters, build, started, coalesce(ended, ''), coalesce(error, ''),
		coalesce(extraction, ''), coalesce(plan, ''), coalesce(counts, '') FROM jobs ORDER BY job`)
}

// Counts returns the balance that a job worked out on the same basis, or "".
func (l *Ledger) Counts(basis string) (string, error) {
	return value[string](l.db, "SELECT counts FROM job_end WHERE basis = ? ORDER BY job DESC LIMIT 1", basis)
}

// A Waiver is an owner's consent to do without one record for one cause.
type Waiver struct{ Token, Entity, ID, Cause, Approver, Reason string }

// AddWaivers records waivers, all or none.
func (l *Ledger) AddWaivers(job int64, waivers []Waiver) error {
	var args []any
	for _, w := range waivers {
		args = append(args, job, w.Token, w.Entity, w.ID, w.Cause, w.Approver, w.Reason)
	}
	return l.insertAtomically("INTO waiver", "(?,?,?,?,?,?,?)", args)
}

// Waivers returns the tokens, approvers and reasons, oldest first.
func (l *Ledger) Waivers() ([]Waiver, error) {
	return all(l.db, func(w *Waiver) []any { return []any{&w.Token, &w.Approver, &w.Reason} },
		"SELECT token, approver, reason FROM waiver ORDER BY rowid")
}

// WaiverCount returns how many waivers were ever given.
func (l *Ledger) WaiverCount() (int64, error) {
	return value[int64](l.db, "SELECT coalesce(max(rowid), 0) FROM waiver")
}

// A Verification is the start or the result of a verify.
type Verification struct {
	Job                     int64
	Targets, Basis, Summary string
}

// AddVerification records v.
func (l *Ledger) AddVerification(v Verification) error {
	return l.exec("INSERT INTO verification VALUES (?, ?, ?, ?)", v.Job, v.Targets, v.Basis, v.Summary)
}

// LastVerification returns the newest entry for a set of targets, or the zero one.
// If finished is set, only results count.
func (l *Ledger) LastVerification(targets string, finished bool) (Verification, error) {
	list, err := all(l.db, func(v *Verification) []any { return []any{&v.Job, &v.Targets, &v.Basis, &v.Summary} },
		"SELECT job, targets, basis, summary FROM verification WHERE targets = ? AND (basis <> '' OR NOT ?) ORDER BY rowid DESC LIMIT 1", targets, finished)
	if len(list) == 0 {
		return Verification{}, err
	}
	return list[0], err
}

// A Finding is something that a verify has to say about one object or record.
type Finding struct {
	Kind, Location, Key, Entity, ID, Detail string
	row                                     int64
}

// AddFindings records findings.
func (l *Ledger) AddFindings(job int64, findings []Finding) error {
	var args []any
	for _, f := range findings {
		args = append(args, job, f.Kind, f.Location, f.Key, f.Entity, f.ID, f.Detail)
	}
	return l.insertAtomically("INTO finding", "(?,?,?,?,?,?,?)", args)
}

// Findings yields the findings of one job, a page at a time.
func (l *Ledger) Findings(job int64) iter.Seq2[[]Finding, error] {
	return pages(0, func(f Finding) int64 { return f.row }, func(after int64) ([]Finding, error) {
		return all(l.db, func(f *Finding) []any {
			return []any{&f.row, &f.Kind, &f.Location, &f.Key, &f.Entity, &f.ID, &f.Detail}
		},
			"SELECT rowid, kind, location, key, entity, id, detail FROM finding WHERE rowid > ? AND job = ? ORDER BY rowid LIMIT ?", after, job, pageRows)
	})
}
