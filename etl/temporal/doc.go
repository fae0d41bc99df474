// Package temporal spreads loads and deep verifications over many machines.
// One line gives a program a worker command and a --temporal flag:
//
//	func main() { cli.Main(migration, temporal.Extension{}) }
//
// A program with a command line of its own uses [Fleet] and [Worker].
//
// The coordinator, which is the process with the work folder, starts a short
// workflow for each batch of records. Workers move the files themselves and
// return receipts. Records' fields pass through Temporal and stay in its
// histories; file bytes and credentials do not.
package temporal
