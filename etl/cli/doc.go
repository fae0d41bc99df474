// Package cli turns an [etl.Migration] into a command-line program.
//
//	var to = cli.Store("to", "target", "where the files go", s3store.Open)
//
//	func main() { cli.Main(migration) }
//
//	func migration(env cli.Env) (*etl.Migration, error) { ... }
//
// The program gets a command for each stage and for each question of an audit.
// Its own flags are those of package [flag], and work with every command.
//
// Results go to standard output, and progress and errors to standard error.
// The exit status is
//
//	0  the command did all that it was asked
//	1  it could not run, or was interrupted
//	2  wrong usage
//	3  it ran, but records are rejected or failed without a waiver, or (for
//	   run, verify and status) the migration is otherwise not complete
package cli
