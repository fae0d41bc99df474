// Package etl is Waybill's engine, and the contracts that connectors and rules fulfil.
//
// # Describing a migration
//
// A [Migration] lists entities. Each [Entity] has a [Source] of records, named
// rules (see [Named] and [Func]), at most one [Sink], and any number of
// exports (see [Exporter]). A [Record] is plain data, and its files are
// references into a [Store].
//
// # Running it
//
// Most programs hand their migration to package cli. To run it yourself, [Open]
// a work folder, and call [Work.Run] or its four stages:
//
//   - [Work.Extract] freezes the legacy data in a sealed dataset.
//   - [Work.Transform] runs the rules on that, and notes every change.
//   - [Work.Load] writes the result, with a receipt for each record.
//   - [Work.Verify] holds the target against the receipts.
//
// Every stage can be killed and repeated. [Work.Status] gives the balance and the
// verdict, and [Work.Problems], [Work.Explain], [Work.Diff] and [Work.History]
// give the details. [Work.Waive], [Work.Prune] and [Work.Rollback] deal with the rest.
// A migration needs little else here: most other types are what those methods
// return, or serve a [Fleet].
//
// # Writing a connector
//
// A connector makes one attempt at one thing, and marks its errors with
// [Transient], [Throttled] or [Fatal]. Retries, back-off, the stall timer,
// concurrency, hashing and all bookkeeping are the engine's. Beyond the required
// methods, each ability is a small optional interface, listed at [Source],
// [Sink] and [Store].
package etl
