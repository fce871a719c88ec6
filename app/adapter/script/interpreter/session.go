package interpreter

import (
	"embed"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"modernc.org/quickjs"

	"millrace/app/core/value"
)

//go:embed js/*.js
var libraries embed.FS

// compiled holds the bytecode of each library that this process has used.
var compiled = map[string][]byte{}

// session is one interpreter, which serves one request.
type session struct {
	vm   *quickjs.VM
	send func(Reply) error
	// hostFunction is the method host as JavaScript sees it, and run is the function of js/run.js.
	hostFunction, run quickjs.Value

	source string
	// logRoom is how many more bytes the log takes. It is negative once the log has been cut.
	logRoom int
	// ending is nil until the program has ended.
	ending *Reply
}

func newSession(send func(Reply) error) (*session, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	vm.SetMemoryLimit(MaxMemoryBytes)
	s := &session{vm: vm, send: send, logRoom: MaxLogBytes}
	if err := vm.RegisterHostFunc("host", s.host); err != nil {
		return nil, err
	}
	s.hostFunction, err = vm.EvalValue("host", quickjs.EvalGlobal)
	if err != nil {
		return nil, err
	}
	s.run, err = s.library("run")
	return s, err
}

func (s *session) close() error {
	s.run.Free()
	s.hostFunction.Free()
	return s.vm.Close()
}

// library returns the function that a file in js exports. The caller frees it.
// The file is evaluated as the body of a function, since a module can't be loaded in the middle of a program.
func (s *session) library(name string) (quickjs.Value, error) {
	if compiled[name] == nil {
		module, err := libraries.ReadFile("js/" + name + ".js")
		if err != nil {
			return quickjs.Value{}, err
		}
		body := strings.Replace(string(module), "\nexport default ", "\nreturn ", 1)
		compiled[name], err = s.vm.Compile(`(() => {"use strict";`+body+"})()", quickjs.EvalGlobal)
		if err != nil {
			return quickjs.Value{}, err
		}
	}
	return s.vm.EvalBytecodeValue(compiled[name])
}

func (s *session) answer(request Request) Reply {
	s.source = request.Source
	// The source begins on the second line.
	function := "(" + strings.Join(request.Names, ", ") + ") {\n" + request.Source + "\n}"
	method := "({async code" + function + "}).code"
	// A source that closes its function too early may be valid in one of these forms, but never in both.
	for _, form := range []string{"async function code" + function, method} {
		if _, err := s.vm.Compile(form, quickjs.EvalGlobal); err != nil {
			return s.syntaxFailure(err)
		}
	}
	if request.CheckOnly {
		return Reply{}
	}

	promise, err := s.run.CallValue(s.hostFunction, s.hostFunction, method, request.Values, request.Correction)
	if err != nil {
		return s.thrownFailure(err.Error(), "")
	}
	defer promise.Free()
	for s.ending == nil {
		// One call runs only so many jobs, and then reports that as an error. The server enforces the timeout.
		if jobs, _ := s.vm.ExecutePendingJobs(); jobs == 0 {
			return Reply{Failure: "the code waits for a promise that nothing will settle"}
		}
	}
	return *s.ending
}

// host is all that JavaScript can ask of this process. Only the files in js get hold of it.
func (s *session) host(arguments []any) (any, error) {
	texts := make([]string, max(len(arguments), 4))
	for i, argument := range arguments {
		texts[i], _ = argument.(string)
	}
	switch texts[0] {
	case "load":
		return nil, s.install(texts[1])
	case "log":
		return s.log(texts[1])
	case "parseURL":
		return parseURL(texts[1], texts[2], len(arguments) > 2)
	case "changeURL":
		return changeURL(texts[1], texts[2], texts[3])
	case "unescape":
		return url.PathUnescape(texts[1])
	case "return":
		s.ending = new(returned(texts[1]))
	case "throw":
		s.ending = new(s.thrownFailure(texts[1], texts[2]))
	case "refuse":
		s.ending = new(outputFailure(texts[1]))
	case "exhausted":
		s.ending = new(memoryFailure())
	default:
		return nil, errors.New("unknown action")
	}
	return nil, nil
}

// install has a library define its globals.
func (s *session) install(name string) error {
	install, err := s.library(name)
	if err != nil {
		return err
	}
	defer install.Free()
	_, err = install.Call(s.hostFunction, s.hostFunction)
	return err
}

// log sends a text at once, so that it is kept even if the process is killed. It returns the room that is left.
func (s *session) log(text string) (int, error) {
	if text == "" || s.logRoom < 0 {
		return s.logRoom, nil
	}
	kept := value.Shorten(text, s.logRoom)
	s.logRoom -= len(text)
	if s.logRoom < 0 {
		kept += fmt.Sprintf("\nThe log is cut here, at %d KiB.\n", MaxLogBytes>>10)
	}
	return s.logRoom, s.send(Reply{Log: kept})
}
