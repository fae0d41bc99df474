package dataset

import "iter"

// A Claim is a name that a record, or with Seq 0 an export, wants in a target.
type Claim struct {
	Seq, Place  int64
	Key, Folded string
}

// AddClaims records claims.
func (b *Builder) AddClaims(claims []Claim) error {
	args := make([]any, 0, 4*len(claims))
	for _, c := range claims {
		args = append(args, c.Seq, c.Place, c.Key, c.Folded)
	}
	return b.insert("INTO claim", "(?,?,?,?)", args)
}

// IndexClaims must be called before claims are read.
func (b *Builder) IndexClaims() error {
	return b.exec(`CREATE INDEX IF NOT EXISTS claim_name ON claim (folded, place);
		CREATE INDEX IF NOT EXISTS claim_record ON claim (seq)`)
}

// A Clash is a claim that the target cannot grant beside another.
type Clash struct {
	Seq               int64
	Key               string
	OtherSeq          int64
	OtherID, OtherKey string
	row               int64
}

// Clashes yields the claims of an entity that meet another: by name or, if the
// target has folders, as a file where the other needs a folder. Of a file and a
// folder in one entity, the file clashes.
func (b *Builder) Clashes(e Entity, hasFolders bool) iter.Seq2[[]Clash, error] {
	const rival = `SELECT o.rowid FROM claim o INDEXED BY claim_name
		WHERE +o.place = c.place AND (o.seq >= ?1 OR o.seq NOT IN (SELECT seq FROM dropped))`
	const find = `
		CREATE TEMP TABLE IF NOT EXISTS clash (claim INTEGER PRIMARY KEY, other INTEGER);
		DELETE FROM clash;
		INSERT INTO clash SELECT * FROM (
			SELECT c.rowid, coalesce(
				(` + rival + ` AND o.folded = c.folded AND o.rowid <> c.rowid),
				CASE WHEN ?3 THEN (` + rival + ` AND o.folded > c.folded || '/' AND o.folded < c.folded || '0') END) AS other
			FROM claim c INDEXED BY claim_record WHERE c.seq BETWEEN ?1 AND ?2 LIMIT -1
		) WHERE other IS NOT NULL;
		INSERT OR IGNORE INTO clash
			SELECT c.rowid, o.rowid FROM claim o INDEXED BY claim_record CROSS JOIN claim c INDEXED BY claim_name
			WHERE ?3 AND o.seq < ?1 AND o.seq NOT IN (SELECT seq FROM dropped) AND c.seq BETWEEN ?1 AND ?2
				AND c.place = o.place AND c.folded > o.folded || '/' AND c.folded < o.folded || '0'`
	return pages(0, func(c Clash) int64 { return c.row }, func(after int64) ([]Clash, error) {
		if after == 0 {
			if err := b.exec(find, e.First, e.Last, hasFolders); err != nil {
				return nil, err
			}
		}
		return all(b.db, func(c *Clash) []any { return []any{&c.row, &c.Seq, &c.Key, &c.OtherSeq, &c.OtherID, &c.OtherKey} }, `
			SELECT x.claim, c.seq, c.key, o.seq, coalesce((SELECT id FROM record WHERE seq = o.seq), ''), o.key
			FROM clash x CROSS JOIN claim c ON c.rowid = x.claim CROSS JOIN claim o ON o.rowid = x.other
			WHERE x.claim > ? ORDER BY x.claim LIMIT ?`, after, pageRows)
	})
}

// Claimants returns the records that claim a key, given as spelled and as folded.
func (r *Records) Claimants(key, folded string) ([]int64, error) {
	return column[int64](r.db, "SELECT DISTINCT seq FROM claim WHERE folded IN (?, ?) AND seq > 0 LIMIT ?", key, folded, pageRows)
}

// Claims returns the keys that a record claims.
func (r *Records) Claims(seq int64) ([]string, error) {
	return column[string](r.db, "SELECT key FROM claim WHERE seq = ? ORDER BY rowid", seq)
}
