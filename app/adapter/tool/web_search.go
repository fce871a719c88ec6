package tool

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var searchFields = []field.Field{
	{Name: "search_query", Required: true, Help: "Say what to search for."},
	{Name: "limit", Kind: field.Integer, Default: value.Int(5), Min: 1, Max: 20}, // Brave gives at most 20 at a time.
}

// searchQuery is one search, with the credential that reaches the engine.
type searchQuery struct {
	credential *resource.Credential
	text       string
	limit      int
}

// searchEngine is a service that can answer a search.
type searchEngine struct {
	search func(*Toolbox, context.Context, searchQuery) (hits []*value.Object, err error)
	// snippetKey names the member of a hit that holds its snippet.
	snippetKey string
}

// searchEngines holds the engines by the name that the credential's settings give.
var searchEngines = map[string]searchEngine{
	"searxng": {search: (*Toolbox).searchSearXNG, snippetKey: "content"},
	"brave":   {search: (*Toolbox).searchBrave, snippetKey: "description"},
}

var errNoSearchEngine = problem.New(problem.NotFound,
	"a search needs an ApiCredential named %s, with settings.engine set to searxng or brave", workflow.SearchCredential)

func (b *Toolbox) searchTool() Tool {
	properties := value.NewObject(
		"search_query", Parameter("string", "What to search for."),
		"limit", Parameter("integer", "How many results to give, up to 20."),
	)
	return Tool{
		ID:          workflow.WebSearch,
		Description: "Searches the web, and gives titles, addresses and snippets.",
		Parameters:  Parameters(properties, "search_query"),
		Check:       checkAgainst(searchFields),
		Call:        b.search,
	}
}

func (b *Toolbox) search(ctx context.Context, arguments *value.Object) (any, error) {
	parsed, err := parseArguments(searchFields, arguments)
	if err != nil {
		return nil, err
	}
	stored, err := b.Lookup(ctx, resource.KindCredential, workflow.SearchCredential)
	if problem.Is(err, problem.NotFound) {
		return nil, errNoSearchEngine
	}
	if err != nil {
		return nil, err
	}
	engine, ok := searchEngines[stored.Spec.Object("settings").Text("engine")]
	if !ok {
		return nil, errNoSearchEngine
	}
	credential, err := resource.NewCredential(stored)
	if err != nil {
		return nil, err
	}

	query := searchQuery{credential: credential, text: parsed.Text("search_query"), limit: int(parsed.Float("limit"))}
	hits, err := engine.search(b, ctx, query)
	if err != nil {
		return nil, err
	}
	results := []any{}
	for _, hit := range hits[:min(len(hits), query.limit)] {
		result := value.NewObject("title", hit.Text("title"), "url", hit.Text("url"), "snippet", hit.Text(engine.snippetKey))
		results = append(results, result)
	}
	return results, nil
}

func (b *Toolbox) searchSearXNG(ctx context.Context, query searchQuery) ([]*value.Object, error) {
	path := "search?" + url.Values{"q": {query.text}, "format": {"json"}}.Encode()
	response, body, err := b.get(ctx, path, query.credential, "application/json")
	if response != nil && response.StatusCode == http.StatusForbidden {
		return nil, fmt.Errorf("%w. SearXNG answers so until json is among search.formats in its settings", err)
	}
	if err != nil {
		return nil, err
	}
	answer, err := parseSearchAnswer(response, body, "results")
	if err != nil {
		return nil, err
	}

	hits := answer.Objects("results")
	if failed := answer.List("unresponsive_engines"); len(hits) == 0 && len(failed) > 0 {
		return nil, fmt.Errorf("SearXNG found nothing, because its engines did not answer: %s", value.Encode(failed))
	}
	return hits, nil
}

func (b *Toolbox) searchBrave(ctx context.Context, query searchQuery) ([]*value.Object, error) {
	credential := query.credential
	parameters := url.Values{"q": {query.text}, "count": {strconv.Itoa(query.limit)}, "text_decorations": {"false"}}
	path := "web/search?" + parameters.Encode()
	if strings.Trim(credential.BaseURL.Path, "/") == "" {
		path = "res/v1/" + path
	}
	if credential.Type == "bearer" {
		// Brave reads its key from this header only.
		credential.Type = "header"
		credential.Header = "X-Subscription-Token"
	}
	response, body, err := b.get(ctx, path, credential, "application/json")
	if err != nil {
		return nil, err
	}
	answer, err := parseSearchAnswer(response, body, "web", "query")
	if err != nil {
		return nil, err
	}
	return answer.Object("web").Objects("results"), nil
}

// parseSearchAnswer refuses an answer that has none of the expected members, which would otherwise read as no hits.
func parseSearchAnswer(response *http.Response, body []byte, expected ...string) (*value.Object, error) {
	body, err := replyText(response, body)
	if err != nil {
		return nil, err
	}
	answer, _ := value.JSON(body).Object() // A body that is no object has none of them.
	if !slices.ContainsFunc(expected, answer.Has) {
		return nil, outbound.Refusal(fmt.Sprintf(
			"the address of the credential %s did not answer as its engine does; check its baseUrl", workflow.SearchCredential))
	}
	return answer, nil
}
