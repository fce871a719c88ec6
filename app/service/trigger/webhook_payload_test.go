package trigger

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"millrace/app/adapter/memory"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func TestTriggerIsWhateverCame(t *testing.T) {
	def := workflowWithInputs(t, `{"name": "title"}`)
	tests := []struct{ contentType, body, want string }{
		{jsonType, `[1]`, `[1]`},
		{jsonType, `null`, `null`},
		{jsonType, `"a"`, `"a"`},
		{"", `12`, `12`},
		{"text/plain", `12`, `"12"`},
		{"text/plain", `{"a": 1}`, `{"a":1}`},
		{"text/plain", `[done] ok`, `"[done] ok"`},
		{"application/x-ndjson", "{}\n{}\n", `"{}\n{}\n"`},
		{"text/csv; charset=windows-1252", "caf\xe9,1\r\n", `"café,1\r\n"`},
		{"text/xml", "<?xml encoding='latin1'?>\xe9", `"<?xml encoding='latin1'?>é"`},
		{urlEncodedType, "<a b='c'/>", `"<a b='c'/>"`},
		{urlEncodedType, "link\nhttp://a/?b=c", `"link\nhttp://a/?b=c"`},
		{urlEncodedType, "%PDF-1.4 a=b", "a file of application/pdf"},
		{"image/png", "\x89PNG", "a file of image/png"},
		{"", "\xff\xd8\xff\xe0", "a file of image/jpeg"},
		{file.UnknownType, "words", "a file of text/plain"},
	}
	for _, test := range tests {
		p, err := readPayload(def, labelled(test.contentType), []byte(test.body))
		got := string(value.Encode(p.value))
		if f, isFile := file.From(p.value); isFile && string(p.uploads[f.ID].data) == test.body {
			got = "a file of " + f.Type
		}
		if err != nil || got != test.want {
			t.Errorf("%q as %s: got %s, %v; want %s", test.body, test.contentType, got, err, test.want)
		}
	}
}

func FuzzABodyIsReadOrRefused(f *testing.F) {
	f.Add(multipartWithB, "", []byte(wholeMultipart))
	f.Add(urlEncodedType, "utf-8", []byte("payload=[1]"))
	f.Add("", "gzip, br", []byte("\x1f\x8b"))
	f.Fuzz(func(t *testing.T, contentType, encoding string, body []byte) {
		r := Request{Header: headerOf("Content-Type", contentType, "Content-Encoding", encoding)}
		if _, err := readDelivery(t.Context(), &workflow.Definition{}, r, body); err != nil && !isRefusal(err) {
			t.Error(err)
		}
	})
}

func compressed(format string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "DEFLATE":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	default:
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestACompressedBodyIsReadWholeOrRefused(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		encoding := rapid.SampledFrom([]string{"gzip", "deflate", "DEFLATE", "br", "zstd"}).Draw(rt, "encoding")
		data := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(rt, "data")
		header, body := headerOf("Content-Encoding", encoding), compressed(encoding, data)
		if got, err := inflate(t.Context(), header, body); err != nil || !bytes.Equal(got, data) {
			rt.Fatalf("got %q, %v", got, err)
		}
		if _, err := inflate(t.Context(), header, body[:len(body)/2]); !problem.Is(err, problem.Invalid) {
			rt.Fatalf("half of it: got %v, want a refusal", err)
		}
	})
}

func TestABodyThatInflatesPastTheLimitIsRefused(t *testing.T) {
	_, err := inflate(t.Context(), headerOf("Content-Encoding", "gzip"), compressed("gzip", make([]byte, MaxBody+1)))
	if !errors.Is(err, errInflatesTooFar) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAProvenBodyTakesMemory(t *testing.T) {
	body := strings.Repeat("x", 1<<20)
	for key, wantProven := range map[string]bool{"secret": true, "guess": false} {
		budget := memory.NewBudget(1 << 30)
		ctx, release := budget.WithShare(t.Context(), memory.Requests)
		s := &spool{dir: t.TempDir(), limit: maxSpooled}
		got, err := s.readProven(ctx, Request{Body: strings.NewReader(body)}, newSignature([]byte("secret"), "", sign(key, body)))
		taken, _ := budget.Usage()
		if (string(got) == body) != wantProven || (taken > 0) != wantProven || s.used != 0 {
			t.Errorf("signed with %s: got %d bytes and %v, with %d taken and %d spooled", key, len(got), err, taken, s.used)
		}
		release()
	}
}

func TestAStalledBodyGivesWayToANewOne(t *testing.T) {
	body := strings.Repeat("x", 1<<20)
	s := &spool{dir: t.TempDir(), limit: 3 << 19}
	read := func(from io.Reader) error {
		_, err := s.readProven(t.Context(), Request{Body: from}, newSignature([]byte("secret"), "", sign("secret", body)))
		return err
	}
	reader, writer := io.Pipe()
	stalled := make(chan error)
	go func() { stalled <- read(reader) }()
	_, _ = io.WriteString(writer, body)

	if err := read(strings.NewReader(body)); err != nil {
		t.Errorf("the new one: %v", err)
	}
	_ = writer.Close()
	if err := <-stalled; !errors.Is(err, errCrowdedOut) {
		t.Errorf("the stalled one: got %v", err)
	}
	if err := read(io.MultiReader(strings.NewReader(body), iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, errCutShort) {
		t.Errorf("one that broke off: got %v", err)
	}
}
