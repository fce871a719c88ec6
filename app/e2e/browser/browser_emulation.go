package browser

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

const (
	desktopWidth  = 1280
	desktopHeight = 900
)

// SetViewport changes the size of the window.
func (b *Browser) SetViewport(width, height int64) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(width, height))
}

// UsePhoneViewport gives the window the size of a common phone.
func (b *Browser) UsePhoneViewport() {
	b.t.Helper()
	b.SetViewport(390, 800)
}

// UseDesktopViewport gives the window the size that it started with.
func (b *Browser) UseDesktopViewport() {
	b.t.Helper()
	b.SetViewport(desktopWidth, desktopHeight)
}

// SetColorScheme sets the system's preference to "light" or "dark".
func (b *Browser) SetColorScheme(scheme string) {
	b.t.Helper()
	params := emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}
	b.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, params)
		return err
	}))
}

// SetTimeZone sets the system's time zone, such as "Asia/Tokyo".
func (b *Browser) SetTimeZone(name string) {
	b.t.Helper()
	params := emulation.SetTimezoneOverrideParams{TimezoneID: name}
	b.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetTimezoneOverride, params)
		return err
	}))
}

// SetLatency delays each answer that this tab gets. To lose answers, or the server, use a [Proxy].
func (b *Browser) SetLatency(delay time.Duration) {
	b.t.Helper()
	b.latency = delay
	b.emulateNetwork(false)
}

// GoOffline turns this tab's network off, as flight mode would: requests fail, and navigator.onLine is false.
func (b *Browser) GoOffline() {
	b.t.Helper()
	b.emulateNetwork(true)
}

// GoOnline turns the network on again, with the latency that it had.
func (b *Browser) GoOnline() {
	b.t.Helper()
	b.emulateNetwork(false)
}

func (b *Browser) emulateNetwork(offline bool) {
	b.t.Helper()
	const unlimited = -1
	latency := float64(b.latency.Milliseconds())
	// The rules apply to requests, and the state is what scripts read from navigator.
	rules := network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{
			Offline:            offline,
			Latency:            latency,
			DownloadThroughput: unlimited,
			UploadThroughput:   unlimited,
		}},
	}
	state := network.OverrideNetworkStateParams{
		Offline:            offline,
		Latency:            latency,
		DownloadThroughput: unlimited,
		UploadThroughput:   unlimited,
	}
	b.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		if _, err := cdp.Call(ctx, target, network.Enable, network.EnableParams{}); err != nil {
			return fmt.Errorf("enable network emulation: %w", err)
		}
		if _, err := cdp.Call(ctx, target, network.EmulateNetworkConditionsByRule, rules); err != nil {
			return fmt.Errorf("set the network's conditions: %w", err)
		}
		if _, err := cdp.Call(ctx, target, network.OverrideNetworkState, state); err != nil {
			return fmt.Errorf("set the network's state: %w", err)
		}
		return nil
	}))
}
