package views

import "millrace/app/service/account"

const newTokenAdvice = "Copy it now. It is not shown again. Send it as Authorization: Bearer, or set it as MILLRACE_TOKEN."

// tokenLifetimes are the choices of when a token expires, in days.
var tokenLifetimes = []Option{
	{Value: "7", Label: "7 days"},
	{Value: "30", Label: "30 days"},
	{Value: "90", Label: "90 days"},
	{Value: "365", Label: "A year"},
}

func revocationQuestion(t account.Token) string {
	return "Revoke " + t.Name + "? Whatever uses it stops working at once."
}

const tokensLead = "A token lets a script or the command line act for you. It never has more of a role than you do."
