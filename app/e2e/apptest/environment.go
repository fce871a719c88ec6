package apptest

import (
	"strconv"

	"millrace/app/api"
)

// SavePrice saves a version of the workflow "price" whose result is the given number.
func SavePrice(c Client, result int) {
	c.T.Helper()
	c.Apply(WorkflowYAML("price", ConstantSpec(strconv.Itoa(result))))
}

// ExpectProdPrice checks the result of a run of "price", and the version that prod holds. Version 0 means none.
func ExpectProdPrice(m *Server, result, version int) {
	m.T.Helper()
	prod := List[api.Environment](m.Client, "/workflows/price/environments")[2]
	Equal(m.T, prod.Version, version)
	Equal(m.T, m.RunForResult("price", `{}`), strconv.Itoa(result))
}
