package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(path string, reports []evaluation.Report) error {
	var file struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, r := range reports {
		suite := junitSuite{Name: r.Evaluation, Tests: r.Cases, Failures: r.Failed}
		for _, line := range r.CaseResults {
			c := junitCase{Name: line.Name, Class: r.Workflow, Seconds: fmt.Sprintf("%.3f", line.Took.Seconds())}
			if line.Verdict != catalog.Passed {
				text := strings.Join(line.Remarks, "\n")
				message, _, _ := strings.Cut(text, "\n")
				c.Failure = &junitFailure{Message: message, Text: text}
			}
			suite.Cases = append(suite.Cases, c)
		}
		file.Suites = append(file.Suites, suite)
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the results: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o644)
}
