package browser

import (
	"os"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

// findProblemsJS gives one line for each problem of the page, or "" if it has none. It needs axe-core loaded.
const findProblemsJS = `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => {
	const problems = [];
	for (const {id, impact, nodes} of violations) {
		if (!/serious|critical/.test(impact)) continue;
		const examples = nodes.slice(0, 3).map((node) => node.html.slice(0, 200) + " " + node.failureSummary);
		problems.push(id + ": " + examples.join("\n"));
	}
	const {scrollWidth, scrollHeight} = document.documentElement;
	if (scrollWidth > innerWidth) problems.push("the page scrolls sideways");
	if (document.querySelector(".wizard") && scrollHeight > innerHeight) problems.push("the wizard's frame scrolls");
	return problems.join("\n");
})`

// CheckAccessibility fails the test if axe-core finds a serious violation, if the page is wider than its window,
// or if the wizard is taller. The name says in the failure which page it was.
func (b *Browser) CheckAccessibility(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(NPMPath("axe-core/axe.min.js"))
	if err != nil {
		b.t.Fatalf("%v; make test-browser installs it", err)
	}
	// Something that is still fading in has too little contrast.
	b.Expect("document.getAnimations().every((animation) => animation.effect.getTiming().iterations === Infinity)")
	loadAxe := "window.axe || (() => {" + string(axe) + "\n})();\n"
	problems, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](loadAxe+findProblemsJS, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Errorf("%s: run axe-core: %v", name, err)
	}
	if problems != "" {
		b.t.Errorf("%s: %s", name, problems)
	}
}
