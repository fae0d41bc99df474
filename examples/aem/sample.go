package main

import (
	"embed"
	"io/fs"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
)

//go:embed sample
var embedded embed.FS

// orSample returns the export that was named, or else the built-in one.
func orSample(export etl.Store) etl.Store {
	if export != nil {
		return export
	}
	sample, _ := fs.Sub(embedded, "sample") // fails only for a malformed name
	return connector.FS("sample", sample)
}
