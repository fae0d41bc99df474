// Package waybill is the tour of a library for one-off migrations of records
// and their files. It has no code; programs import the packages below.
//
// A waybill travels with freight, and says what was handed over, what happened
// on the way, and who signed for it. A migration made with this library can
// prove the same three things.
//
// # A migration is one small main
//
// It describes entities, each with a source, named rules, and a sink or
// exports, and hands them to [github.com/waybill/waybill/etl/cli.Main].
// The example below is a whole one. The program then has commands: run does
// everything, transform is the dry run, and status, explain and report answer
// an auditor.
//
// # Four stages, three datasets
//
// Extract freezes the legacy data. Transform runs the rules on that copy, as
// often as you edit them, and notes which rule changed what. Load writes what
// was reviewed, and keeps a receipt for each record. Verify holds the target
// against the receipts. The results are SQLite files in one work folder, which
// the sqlite3 shell can read without this library.
//
// # Packages
//
//   - [github.com/waybill/waybill/etl] has the record, the contracts and the
//     stages. Below it are cli, report, profile, etltest for trying rules, and
//     temporal for loading from many machines.
//   - [github.com/waybill/waybill/connector] has folders, the listing of files
//     and the object sink. Below it are the formats (csvfile, fixedwidth, xlsxfile,
//     jsonfile, xmlfile), the stores (s3store, azurestore, sftpstore, httpstore),
//     sqldb, aem, and for your own connectors rest and connectortest.
//   - [github.com/waybill/waybill/transform] has ready-made rules and target schemas.
//   - [github.com/waybill/waybill/hierarchy] turns id/parent tables into paths,
//     and rearranges them by business rules.
//   - [github.com/waybill/waybill/sidecar] writes and reads XML metadata beside each file.
//
// Every format works over every store, and a program links only the SDKs of the
// packages that it imports. The examples folder has complete programs, and the
// docs folder starts with a tutorial.
package waybill
