package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// servePeer answers for all that the workflows call: /double/N slowly doubles a number, and any other path is the model.
func (c *chaos) servePeer(w http.ResponseWriter, r *http.Request) {
	c.calls.Add(1)
	n, err := strconv.Atoi(path.Base(r.URL.Path))
	if err != nil {
		serveChaosModel(w, r)
		return
	}
	if _, rest, found := strings.Cut(r.FormValue("callback"), "/api/"); found {
		callback := chaosCall{key: n, method: http.MethodPost, path: "/api/" + rest, body: fmt.Sprintf("[%d]", n)}
		c.background.Go(func() { c.callUntilAnswered(c.Context(), callback, nil) })
	}
	if r.Method == http.MethodPost {
		c.posts[n].Add(1)
		time.Sleep(300 * time.Millisecond) // This makes it likely that a fault finds one in flight.
	}
	time.Sleep(time.Duration(n%40) * time.Millisecond)
	Reply(http.StatusOK, fmt.Sprint(2*n))(w, r)
}

// serveChaosModel passes its prompt to the workflow "join" as a tool, and then answers with the tool's result.
func serveChaosModel(w http.ResponseWriter, r *http.Request) {
	messages := JSONBody(r).Objects("messages")
	if len(messages) == 0 {
		return // The server was killed while it sent the request.
	}
	last := messages[len(messages)-1]
	if last.Text("role") == "tool" {
		ModelReply("got "+last.Text("content"))(w, r)
		return
	}
	ModelReply("", "workflow__join", `{"n": `+last.Text("content")+`}`)(w, r)
}

// startRun starts the run whose input is n, and returns its id.
func (c *chaos) startRun(ctx context.Context, n int) string {
	call := chaosCall{key: n, method: http.MethodPost}
	if c.kinds[n] == "webhook" {
		call.path = WebhookPath("join")
		call.body = fmt.Sprintf(`{"n": %d}`, n)
		call.token = c.webhookSecret
	} else {
		call.path = api.Prefix + "/workflows/" + c.kinds[n] + "/runs"
		call.body = fmt.Sprintf(`{"inputs": {"n": %d}}`, n)
		call.token = Token
	}
	var started struct{ ID, RunID string } // The API answers with the first, and a webhook with the second.
	status := c.callUntilAnswered(ctx, call, &started)
	if status != http.StatusAccepted && ctx.Err() == nil {
		c.Errorf("run %d was answered with %d", n, status)
	}
	return cmp.Or(started.ID, started.RunID)
}

// decideApprovals grants the approvals of even numbers and refuses those of odd ones, until ctx ends.
func (c *chaos) decideApprovals(ctx context.Context) {
	for try := 0; ctx.Err() == nil; try++ {
		var open api.List[api.Approval]
		list := chaosCall{key: try, method: http.MethodGet, path: api.Prefix + "/approvals", token: Token}
		c.callUntilAnswered(ctx, list, &open)
		for _, approval := range open.Items {
			n, _ := strconv.Atoi(approval.Message) // A wrong number shows in the run's result.
			decide := chaosCall{
				key:    n,
				method: http.MethodPost,
				path:   api.Prefix + "/approvals/" + approval.ID,
				body:   fmt.Sprintf(`{"approved": %t, "note": "%d"}`, n%2 == 0, n),
				token:  Token,
			}
			c.callUntilAnswered(ctx, decide, nil)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// chaosCall is a request that any of the servers can answer.
type chaosCall struct {
	// key is its Idempotency-Key, and also chooses the server that is asked first.
	key    int
	method string
	path   string
	body   string
	token  string
}

// callUntilAnswered does as a good client would: after silence or a 503, it asks the next server, with the same key.
// It decodes the answer into reply unless that is nil, and returns the status, or 0 if ctx has ended.
func (c *chaos) callUntilAnswered(ctx context.Context, call chaosCall, reply any) int {
	for try := call.key; ctx.Err() == nil; try++ {
		status, text, err := call.send(ctx, c.nodes[try%len(c.nodes)].url)
		if err != nil || status == http.StatusServiceUnavailable {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		if reply != nil {
			err = json.Unmarshal(text, reply)
		}
		if err != nil || status >= http.StatusInternalServerError {
			c.Errorf("%s %s: %s", call.method, call.path, text)
		}
		return status
	}
	return 0
}

func (call chaosCall) send(ctx context.Context, serverURL string) (status int, text []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, call.method, serverURL+call.path, strings.NewReader(call.body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+call.token)
	request.Header.Set("Idempotency-Key", strconv.Itoa(call.key))
	client := http.Client{Timeout: 2 * time.Second}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	return response.StatusCode, text, err
}
