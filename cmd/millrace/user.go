package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"millrace/app"
	"millrace/app/core/access"
)

type userCommand struct {
	Email  string `arg:"" optional:"" help:"Whose password to set, from the terminal or standard input. Without it, everyone is listed."`
	Role   string `enum:",viewer,operator,editor,admin" default:"" help:"Also give them this role, creating the account if need be."`
	Tenant string `default:"default/default" placeholder:"ORGANIZATION/TENANT" help:"Where they get the role."`
	app.StoreSettings
}

func (c *userCommand) Run(ctx context.Context) error {
	local, err := app.Attach(ctx, c.StoreSettings, os.Stderr)
	if err != nil {
		return err
	}
	defer local.Close()
	if c.Email == "" {
		return printMemberships(ctx, local)
	}
	organization, name, _ := strings.Cut(c.Tenant, "/")
	tenant, err := local.Accounts.Tenant(ctx, organization, name)
	if err != nil {
		return err
	}
	password, err := readPassword(ctx)
	if err != nil {
		return err
	}
	if err := local.Accounts.ResetPassword(ctx, tenant, c.Email, password, access.Role(c.Role)); err != nil {
		return err
	}
	fmt.Printf("The password of %s is set, and their sessions have ended.\n", printable(c.Email))
	return nil
}

func printMemberships(ctx context.Context, local *app.App) error {
	lines, err := local.Accounts.AllMemberships(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, line := range lines {
		fmt.Fprintln(table, printable(strings.Join(line[:], "\t")))
	}
	return table.Flush()
}

// readPassword takes none from a flag, where other users of the machine could read it.
func readPassword(ctx context.Context) (string, error) {
	state, err := term.GetState(int(os.Stdin.Fd()))
	if err != nil { // Standard input is no terminal.
		return readPipedPassword()
	}
	fmt.Fprint(os.Stderr, "New password: ")
	defer fmt.Fprintln(os.Stderr)
	typed := make(chan []byte, 1)
	go func() {
		line, _ := term.ReadPassword(int(os.Stdin.Fd())) // A failure gives "", which is refused as too short.
		typed <- line
	}()
	select {
	case line := <-typed:
		return string(line), nil
	case <-ctx.Done():
		return "", errors.Join(errors.New("nothing was changed"), term.Restore(int(os.Stdin.Fd()), state))
	}
}

func readPipedPassword() (string, error) {
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	return strings.TrimRight(strings.TrimPrefix(line, "\uFEFF"), "\r\n"), nil
}
