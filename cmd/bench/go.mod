module millrace/cmd/bench

go 1.26
