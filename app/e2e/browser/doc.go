// Package browser holds the tests that use a whole Millrace through Chromium, and the helpers that drive it.
//
// In a test, m is the Millrace server and b is a [Browser]. A test acts as a person would, with real mouse and
// keyboard events, and it never sleeps: each action waits for its element, and each Expect method waits until
// the page shows what it asks for. A helper fails its test when that takes too long.
//
// Every test's name begins with TestBrowser, which is how make test-browser selects them.
package browser
