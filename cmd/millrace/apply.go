package main

import (
	"bytes"
	"context"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"

	"millrace/app/api"
	"millrace/app/service/catalog"
)

type applyCommand struct {
	Files []string `arg:"" name:"file" help:"JSON or YAML files; - is standard input. All of them are saved, or none."`
	client
}

func (c *applyCommand) Run(ctx context.Context) error {
	files, err := readFiles(c.Files)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, file := range files {
		part, _ := form.CreateFormFile("file", file.Name) // Writing to a buffer can't fail.
		_, _ = part.Write(file.Data)
	}
	form.Close()

	var applied api.Applied
	if err := c.call(ctx, http.MethodPost, "/apply", form.FormDataContentType(), &body, &applied); err != nil {
		return err
	}
	for _, warning := range applied.Warnings {
		fmt.Fprintln(os.Stderr, printable(warning.Problem().String()))
	}
	for _, r := range applied.Items {
		waiting := ""
		if r.Status == catalog.PendingApproval {
			waiting = ", which waits for review"
		} else if r.LiveVersion != nil && *r.LiveVersion != r.Version {
			waiting = fmt.Sprintf(", and version %d is the one in prod", *r.LiveVersion)
		}
		fmt.Printf("%s %s is at version %d%s\n", r.Kind, r.Name, r.Version, waiting)
	}
	return nil
}
