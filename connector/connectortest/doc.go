// Package connectortest holds a connector against the contracts of package etl.
// One call tests one connector, with each optional interface that it has:
//
//	func TestStore(t *testing.T) { connectortest.Store(t, mystore.New(server.URL)) }
//
// The suites are [Source], [Sink], [Exporter], [Store] and [ReadStore]. Each is
// a list of named promises. A failure names the promise, says what happened,
// and says how to mend it.
package connectortest
