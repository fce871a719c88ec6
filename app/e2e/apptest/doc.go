// Package apptest has the helpers for tests that use a whole Millrace from outside. Tests import it with a dot.
//
// [Serve] starts a server. A [Client] calls its API, and a [Session] uses its pages. A [Peer] stands in for a service
// that a step calls, such as a model. A helper fails its test when something goes wrong, so none returns an error.
//
// Three suffixes say what a piece of YAML is:
//
//   - A name that ends in YAML gives whole resources. Each ends in a document marker, so they can be joined with +.
//   - A name that ends in Spec gives the spec of a workflow, which [Client.Apply] saves under a new name.
//   - A name that ends in Step gives the fields of one step, without its id, on one line.
package apptest
