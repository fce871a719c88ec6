// Package e2e holds the tests that start a whole Millrace, with a database of its own, and use it over HTTP.
// The tests that drive its pages in Chromium are in package browser, and the helpers of both are in package apptest.
//
// Each file is named after the feature that it tests. The helper_* files have the helpers that many of them share.
// In every test, m is the Millrace under test.
package e2e
