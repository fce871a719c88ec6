package trigger

import (
	"net/http"
	"strings"
	"testing"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const (
	jsonType          = "application/json"
	multipartWithB    = multipartType + "; boundary=b"
	unclosedMultipart = "--b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nHi"
	wholeMultipart    = unclosedMultipart + "\r\n--b--\r\n"
)

func workflowWithInputs(t *testing.T, inputs string) *workflow.Definition {
	t.Helper()
	const steps = `"start": "a", "steps": [{"id": "a", "type": "transform", "transform": {"value": 1}}]`
	spec, err := value.Parse([]byte(`{"inputs": [` + inputs + `], ` + steps + `}`))
	if err != nil {
		t.Fatal(err)
	}
	def, err := workflow.Load(spec.(*value.Object))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func labelled(contentType string) http.Header { return http.Header{"Content-Type": {contentType}} }

func TestTheInputsOfADelivery(t *testing.T) {
	def := workflowWithInputs(t, `{"name": "title"}, {"name": "n", "type": "number"}, {"name": "tags", "type": "array"}`)
	tests := []struct{ name, contentType, body, want string }{
		{"JSON", jsonType, `{"title": "Hi", "n": 1}`, `{"title":"Hi","n":1}`},
		{"JSON with no label", "", `{"n": 1}`, `{"n":1}`},
		{"JSON that curl labels as a form", urlEncodedType, "\uFEFF {\"n\": 1}", `{"n":1}`},
		{"a form", urlEncodedType, "title=a+b%26c;d&&n=2\n", `{"title":"a b&c;d","n":"2"}`},
		{"JSON in Latin-1", jsonType + "; charset=iso-8859-1", "{\"title\": \"caf\xe9\"}", `{"title":"café"}`},
		{"JSON in UTF-16", jsonType, "\xff\xfe{\x00\"\x00n\x00\"\x00:\x001\x00}\x00", `{"n":1}`},
		{"a form in Latin-1", urlEncodedType + "; charset=latin1", "title=caf%E9", `{"title":"café"}`},
		{"empty fields", urlEncodedType, "title=&n=&tags=", `{"title":""}`},
		{"a list of one", urlEncodedType, "tags=a", `{"tags":["a"]}`},
		{"a list of three", urlEncodedType, "tags=a&tags=b&tags=c", `{"tags":["a","b","c"]}`},
		{"JSON in a form", urlEncodedType, `payload={"title":"Hi"}`, `{"title":"Hi"}`},
		{"a multipart form", multipartWithB, wholeMultipart, `{"title":"Hi"}`},
		{"an upload", multipartWithB, strings.Replace(wholeMultipart, `"title"`, `"title"; filename=a`, 1), `{"title":"Hi"}`},
	}
	for _, test := range tests {
		p, err := readPayload(def, labelled(test.contentType), []byte(test.body))
		if got := encodeWithoutNulls(p.inputs); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
}

// encodeWithoutNulls leaves out the inputs that a payload had no value for.
func encodeWithoutNulls(inputs *value.Object) string {
	given := value.NewObject()
	for name, v := range inputs.All() {
		if v != nil {
			given.Set(name, v)
		}
	}
	return string(value.Encode(given))
}

func TestAFieldNamedPayloadIsNotUnwrappedIfItIsAnInput(t *testing.T) {
	p, err := readPayload(workflowWithInputs(t, `{"name": "payload"}`), labelled(urlEncodedType), []byte("payload={}"))
	if err != nil || p.inputs.Text("payload") != "{}" {
		t.Errorf("got %s, %v", value.Encode(p.inputs), err)
	}
}

func TestDeliveriesThatCannotBeRead(t *testing.T) {
	def := workflowWithInputs(t, `{"name": "title"}`)
	tests := []struct{ contentType, body, want string }{
		{jsonType, `{"title"`, "The body is not valid JSON"},
		{jsonType, "{\"title\": \"caf\xe9\"}", "not valid text in utf-8"},
		{jsonType, "hello", "The body is not valid JSON"},
		{urlEncodedType, `{"title": 1,}`, "The body is not valid JSON"},
		{"text/csv", "caf\xe9", "name its charset"},
		{urlEncodedType, "title=100%", "starts no escape"},
		{urlEncodedType, "title=%ff", "not text in UTF-8"},
		{urlEncodedType, strings.Repeat("a=1&", maxFormFields+1), "more fields than the limit"},
		{urlEncodedType, "payload=hello", "The form's payload is not valid JSON"},
		{multipartWithB, unclosedMultipart, "The form can't be read"},
	}
	for _, test := range tests {
		_, err := readPayload(def, labelled(test.contentType), []byte(test.body))
		if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want a refusal with %q", err, test.want)
		}
	}
}

func TestTheBodyOfACallback(t *testing.T) {
	tests := []struct{ name, contentType, body, want string }{
		{"nothing", jsonType, " \n", `null`},
		{"any value that is labelled as JSON", "application/vnd.api+json", `12`, `12`},
		{"a number that is not", "text/plain", `12`, `"12"`},
		{"an object with any label", urlEncodedType, `{"a": "b=c"}`, `{"a":"b=c"}`},
		{"text that only starts like JSON", "text/plain", `[done] ok`, `"[done] ok"`},
		{"a form", urlEncodedType, "a=1&b=2", `{"a":"1","b":"2"}`},
		{"XML that names its charset", "text/xml", "<?xml encoding='latin1'?>\xe9", `"<?xml encoding='latin1'?>é"`},
		{"text that curl labels as a form", urlEncodedType, "done ", `"done "`},
		{"a multipart form", multipartWithB, wholeMultipart, `{"title":"Hi"}`},
	}
	for _, test := range tests {
		body, err := readCallbackBody(test.contentType, []byte(test.body))
		if got := string(value.Encode(body)); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
	if _, err := readCallbackBody("text/plain", []byte("caf\xe9")); !problem.Is(err, problem.Invalid) {
		t.Errorf("bytes that are not text: got %v, want a refusal", err)
	}
	if _, err := readCallbackBody(jsonType, []byte("done")); !problem.Is(err, problem.Invalid) {
		t.Errorf("text that is labelled as JSON: got %v, want a refusal", err)
	}
}
