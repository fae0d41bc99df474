// Package connector holds the connectors that need no other library: the
// stores [Dir] and [FS], the source [Files], and the object [Sink].
//
// A store is a place, and a source or exporter is a format, so every format
// works over every store. Other places and formats are in the packages below
// this one, and a program links only those that it imports. [Open] turns a path
// or a URL into a store.
package connector
