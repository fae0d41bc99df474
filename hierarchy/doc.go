// Package hierarchy turns tables of IDs and parents into paths, and reshapes
// the tree by rules that the business owns.
//
// In a migration, the entity that holds the tree gets [Flatten] and then
// [Rewrite], and [Mapping] exports what became of each node. Later entities
// follow the new tree through [Place], [PlaceByCategory] and [Link].
//
// Without the engine, [ParseRules] and [Build] do the same on a slice of nodes.
//
// No result depends on the order of the rows.
package hierarchy
