// Package browser holds the tests that use a whole Millrace through Chromium, and the helpers that drive it.
package browser
