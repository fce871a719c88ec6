package document

import (
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"millrace/app/adapter/document/documenttest"
)

func TestPDFText(t *testing.T) {
	expectText(t, "scan", documenttest.PDF("Invoice 88\nM\\374hle \\200 5", "", "Total"), "Invoice 88\nMühle € 5\n\nTotal")
	expectText(t, "a.pdf", documenttest.PDF("north-\nwest"), "north-\nwest")
}

func TestPDFTextHasWhatWasTypedIntoAForm(t *testing.T) {
	const field = "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ada)/F 4/Rect[50 700 150 720]/AP<</N 3 0 R>>>>]"
	typed := documenttest.Stream("/Type/XObject/Subtype/Form/BBox[0 0 100 20]"+documenttest.Font, "BT /F 12 Tf 2 5 Td (Ada) Tj ET")
	label := documenttest.Stream("", "BT /F 12 Tf 50 750 Td (Name) Tj ET")
	expectText(t, "form.pdf", documenttest.RawPDF("", field, []string{label}, typed), "Name\nAda")
}

func TestBadPDFsAreRefusedWithTheCause(t *testing.T) {
	key := strings.Repeat("ab", 32)
	encryption := fmt.Sprintf("<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%[1]s>>>", key)
	protected := documenttest.RawPDF("/Encrypt 3 0 R/ID[<01><01>]", "", []string{documenttest.Stream("", "")}, encryption)

	expectRefusal(t, "protected.pdf", protected, "password")
	expectRefusal(t, "scan.pdf", documenttest.PDF(""), "no text")
	expectRefusal(t, "cut.pdf", documenttest.PDF("Rye")[:40], "damaged")
	expectRefusal(t, "page.pdf", "<html>Sign in</html>", "is no PDF")
	expectRefusal(t, "empty.pdf", "", "empty")
}

func deflated(text string, times int) string {
	var packed strings.Builder
	writer, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for range times {
		_, _ = writer.Write([]byte(text))
	}
	_ = writer.Close()
	return packed.String()
}

func TestAPDFThatInflatesPastTheLimitIsRefused(t *testing.T) {
	stream := documenttest.Stream("/Filter/FlateDecode", deflated(strings.Repeat(" ", 1<<20), maxPDFMemory>>20))
	expectRefusal(t, "large.pdf", documenttest.RawPDF("", "", []string{stream}), "inflates")
	expectText(t, "a.pdf", documenttest.PDF("Rye"), "Rye")
}

func TestReadingAPDFEndsWithItsContext(t *testing.T) {
	expectText(t, "a.pdf", documenttest.PDF("Rye"), "Rye") // PDFium is compiled after this.

	// Each form draws the next a hundred times, and the last does a megabyte of nothing, which would take hours.
	const form = "/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>"
	drawMany := strings.Repeat("/X Do ", 100)
	endless := documenttest.RawPDF("", "/Resources<</XObject<</X 3 0 R>>>>", []string{documenttest.Stream("", drawMany)},
		documenttest.Stream(fmt.Sprintf(form, 4), drawMany),
		documenttest.Stream(fmt.Sprintf(form, 5), drawMany),
		documenttest.Stream(fmt.Sprintf(form, 5), strings.Repeat("q Q ", 1<<18)))

	timedOut := errors.New("timed out")
	for range maxPDFInstances + 1 {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, timedOut)
		_, err := textOf(ctx, "slow.pdf", endless)
		cancel()
		if !errors.Is(err, timedOut) {
			t.Fatalf("got %v", err)
		}
	}
	expectText(t, "a.pdf", documenttest.PDF("Rye"), "Rye")
}

func TestAScannedPageAmongOthersIsNotLeftOutInSilence(t *testing.T) {
	pages := []string{
		documenttest.Stream("", "BT /F 12 Tf 50 750 Td (Cover) Tj ET"),
		documenttest.Stream("", "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"),
	}
	expectText(t, "a.pdf", documenttest.RawPDF("", "", pages), "Cover\n\n[Page 2 is a picture, and has no text.]")
}
