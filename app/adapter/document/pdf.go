package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"millrace/app/adapter/memory"
	"millrace/app/core/value"
)

const (
	// maxPDFMemory bounds one instance of PDFium, and maxPDFInstances how many there are at once.
	maxPDFMemory    = 256 << 20
	maxPDFInstances = 2
	wasmPageBytes   = 64 << 10
)

var errNoPDFReader = errors.New("the PDF reader could not start")

// pdfPool compiles PDFium, which takes seconds, so that waits until the first PDF. Each document gets a fresh
// WebAssembly instance, which can reach neither the server's memory nor its files.
var pdfPool = sync.OnceValues(func() (pdfium.Pool, error) {
	defer debug.FreeOSMemory() // Compiling leaves some hundred megabytes of garbage.
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: maxPDFInstances,
		FSConfig: wazero.NewFSConfig(), // The default would mount the whole disk.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxPDFMemory / wasmPageBytes).
			WithCloseOnContextDone(true),
	})
})

// newPDFInstance waits for PDFium to be compiled, and then for a free place. The compiling goes on if ctx ends.
func newPDFInstance(ctx context.Context) (pdfium.Pdfium, error) {
	compiled := make(chan struct{})
	go func() {
		defer close(compiled)
		_, _ = pdfPool() // The next call returns the same.
	}()
	select {
	case <-compiled:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	pool, err := pdfPool()
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

// pdfText returns the text of the pages, with an empty line between them.
func pdfText(ctx context.Context, content io.ReaderAt, size int64) (string, error) {
	if size == 0 {
		return "", errors.New("it is empty")
	}
	text, err := readPDF(ctx, io.NewSectionReader(content, 0, size))
	switch {
	case errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity):
		return "", errPassword
	case err != nil && strings.Contains(err.Error(), "wasm error"): // PDFium aborts when it gets no more memory.
		return "", refuse("is damaged, or inflates to more than the limit of %d MiB; save it again, or split it", maxPDFMemory>>20)
	case err != nil:
		return "", err
	case text == "":
		return "", errNoText
	}
	// This may wait, so it comes after the instance's place has been given up.
	return text, memory.TakeForText(ctx, len(text))
}

func readPDF(ctx context.Context, content *io.SectionReader) (string, error) {
	instance, err := newPDFInstance(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoPDFReader, err)
	}
	// The library keeps the reader of an instance that has crashed or was killed, so that is left with nothing in it.
	reader := &struct{ io.ReadSeeker }{content}
	stop := context.AfterFunc(ctx, func() { _ = instance.Kill() })
	defer func() {
		if stop() {
			_ = instance.Close() // It gives up its place even if it fails.
		}
		reader.ReadSeeker = nil
	}()

	opened, err := instance.OpenDocument(&requests.OpenDocument{FileReader: reader, FileReaderSize: content.Size()})
	if err != nil {
		return "", err
	}
	return pagesText(instance, opened.Document)
}

func pagesText(instance pdfium.Pdfium, document references.FPDF_DOCUMENT) (string, error) {
	pages, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: document})
	if err != nil {
		return "", err
	}
	var all strings.Builder
	hasText := false
	for index := range pages.PageCount {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: document, Index: index}}
		text, err := pageText(instance, page)
		if err != nil {
			return "", fmt.Errorf("page %d: %w", index+1, err)
		}
		hasText = hasText || text != ""
		if text == "" && !isBlank(instance, page) {
			text = fmt.Sprintf("[Page %d is a picture, and has no text.]", index+1)
		}
		if all.Len()+len(text) > value.MaxBytes {
			return "", errTooMuchText
		}
		if text != "" {
			all.WriteString(text + "\n\n")
		}
	}
	if !hasText {
		return "", nil
	}
	return strings.TrimSpace(all.String()), nil
}

// isBlank reports whether nothing at all is drawn on a page.
func isBlank(instance pdfium.Pdfium, page requests.Page) bool {
	objects, err := instance.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	return err == nil && objects.Count == 0
}

// pdfCharacters undoes PDFium's spelling of a line break, and of a hyphen at the end of a line.
var pdfCharacters = strings.NewReplacer("\r\n", "\n", "\x02", "-\n", "\uFFFE", "-\n", "\x00", "")

func pageText(instance pdfium.Pdfium, page requests.Page) (string, error) {
	// Flattening makes what was typed into a form's fields part of the page.
	if _, err := instance.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page}); err != nil {
		return "", err
	}
	loaded, err := instance.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	characters, err := instance.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	if characters.Count < 0 {
		return "", pdferrors.ErrPage
	}
	// A character beyond the basic plane takes two places in the answer.
	found, err := instance.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: 2 * characters.Count})
	if err != nil {
		return "", err
	}
	_, err = instance.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return strings.TrimSpace(pdfCharacters.Replace(found.Text)), err
}
