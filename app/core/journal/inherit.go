package journal

import "strings"

// Inherit is what a retry of the run starts from. None of it costs anything again.
func Inherit(entries []Entry, edited bool) (kept []Entry) {
	for _, e := range entries {
		if e.Attempt, e.Usage = 0, (Usage{}); e.Kind != Discarded {
			kept = append(kept, e)
		}
	}
	if edited {
		return deeds(kept)
	}
	return kept
}

// deeds keeps only the replies whose tools were set going, so that the agents are asked again and
// know what has been done. The rest of such a reply followed from the old request, and is called off.
func deeds(entries []Entry) (kept []Entry) {
	about, replies := map[string][]Entry{}, map[string]int{}
	for _, e := range entries {
		if e.Kind == Begun || e.Kind == Result && e.Handoff == "" && !e.Exit {
			about[e.Key] = append(about[e.Key], e)
		}
	}
	for _, old := range entries {
		conversation, _, _ := strings.Cut(old.Key, "#")
		reply, acted := old, false
		reply.Key = ReplyKey(conversation, replies[conversation]+1)
		var calls []Entry
		for i, call := range old.Calls {
			done := about[old.CallKey(i)]
			if acted = acted || done != nil; done == nil {
				done = []Entry{{Kind: Result, Agent: old.Agent, Tool: call.Name, Failed: true, Text: "The call was not made, because the request has changed since."}}
			}
			for _, e := range done {
				e.Key = reply.CallKey(i)
				calls = append(calls, e)
			}
		}
		if acted {
			kept = append(append(kept, reply), calls...)
			replies[conversation]++
		}
	}
	return kept
}
