package document

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"millrace/app/core/file"
)

// Format is the kind of a document. Its text is how messages name it.
type Format string

// The formats. Plain stands for every other file, which may or may not turn out to be text.
const (
	Plain Format = "text file"
	PDF   Format = "PDF"
	DOCX  Format = "DOCX"
	XLSX  Format = "XLSX"
)

// XLSXType is the media type of a workbook.
const XLSXType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// The first bytes of each kind of file. A compound file holds an old Office document, or an encrypted new one.
var (
	pdfStart      = []byte("%PDF-")
	zipStart      = []byte("PK\x03\x04")
	compoundStart = []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
)

// encryptedPart is the name, in UTF-16, under which a compound file lists an encrypted document.
var encryptedPart = []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))

// claimedFormat returns the format that a file's type or name says that it has.
func claimedFormat(f file.File) Format {
	extension := strings.ToLower(path.Ext(f.Name))
	switch {
	case extension == ".pdf" || f.MediaType() == "application/pdf":
		return PDF
	case extension == ".xlsx" || f.MediaType() == XLSXType:
		return XLSX
	case extension == ".docx" || strings.HasSuffix(f.MediaType(), ".wordprocessingml.document"):
		return DOCX
	default:
		return Plain
	}
}

// findFormat goes by the content first, since names and types are often wrong.
func (d *Document) findFormat(ctx context.Context) error {
	d.format = claimedFormat(d.file)
	head, err := d.head(int64(len(compoundStart)))
	if err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(head, pdfStart):
		d.format = PDF
	case bytes.HasPrefix(head, compoundStart):
		return d.refuseCompoundFile()
	case bytes.HasPrefix(head, zipStart):
		return d.findArchiveFormat(ctx)
	case d.format == DOCX || d.format == XLSX:
		return errors.New("it is no ZIP archive")
	}
	return nil
}

func (d *Document) refuseCompoundFile() error {
	head, err := d.head(1 << 20)
	if err != nil {
		return err
	}
	if bytes.Contains(head, encryptedPart) {
		return errPassword
	}
	if d.format != Plain { // The list of its parts may be further on.
		return refuse("is protected by a password, or is in an old Office format; save a plain %s copy", d.format)
	}
	return errOldOffice
}

func (d *Document) findArchiveFormat(ctx context.Context) (err error) {
	if d.format == Plain {
		d.format = DOCX + " or " + XLSX
	}
	d.archive, err = openArchive(ctx, d.source, d.file.Size)
	if err != nil {
		return err
	}
	switch name := d.archive.mainPart; {
	case strings.HasPrefix(name, "word/"):
		d.format = DOCX
	case strings.HasPrefix(name, "xl/") && strings.HasSuffix(name, ".xml"):
		d.format = XLSX
	default:
		return errOtherZip
	}
	return nil
}
