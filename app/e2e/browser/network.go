package browser

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// Latency delays each answer that this tab gets. Wire.LoseReplies loses answers, and Wire.Cut takes the server away.
func (b *Browser) Latency(delay time.Duration) {
	b.t.Helper()
	b.latency = delay
	b.emulateNetwork(false)
}

// Offline turns this tab's network off, as flight mode would: requests fail, and navigator.onLine is false.
func (b *Browser) Offline() {
	b.t.Helper()
	b.emulateNetwork(true)
}

// Online turns the network on again, with the latency that it had.
func (b *Browser) Online() {
	b.t.Helper()
	b.emulateNetwork(false)
}

func (b *Browser) emulateNetwork(offline bool) {
	b.t.Helper()
	const unlimited = -1
	latency := float64(b.latency.Milliseconds())
	rule := &network.Conditions{Offline: offline, Latency: latency, DownloadThroughput: unlimited, UploadThroughput: unlimited}
	rules := network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: []*network.Conditions{rule}}
	state := network.OverrideNetworkStateParams{Offline: offline, Latency: latency, DownloadThroughput: unlimited, UploadThroughput: unlimited}
	b.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, enableErr := cdp.Call(ctx, t, network.Enable, network.EnableParams{})
		_, rulesErr := cdp.Call(ctx, t, network.EmulateNetworkConditionsByRule, rules)
		_, stateErr := cdp.Call(ctx, t, network.OverrideNetworkState, state)
		return errors.Join(enableErr, rulesErr, stateErr)
	}))
}
