package template_test

import "testing"

func TestDateFilters(t *testing.T) {
	checkRenders(t, map[string]string{
		`"31.01.2027" | parseDate("DD.MM.YYYY")`:                                        "2027-01-31",
		`"31.01.2027" | parseDate("DD.MM.YYYY") | date("MMMM Do", "America/Anchorage")`: "January 31st",
		`"31.01.2027" | parseDate("DD.MM.YYYY", "Europe/Berlin") | date`:                "2027-01-30T23:00:00Z",
		`"1.7.2027 9:30" | parseDate("D.M.YYYY H:mm", zone="Europe/Berlin")`:            "2027-07-01T09:30:00+02:00",
		`20270131 | parseDate("YYYYMMDD") | dateAdd(1, "month")`:                        "2027-02-28",
		`"Thu, 5 Jun 2031 10:30:00 EDT" | dateAdd(4.35, "hours")`:                       "2031-06-05T14:51:00-04:00",
		`"2031-06-05" | dateAdd(1 / 3, "days")`:                                         "2031-06-05T08:00:00Z",
		`["20270131", "2027-W04-7", "20270131000000"] | map("date", "Q WW Do")`:         `["1 04 31st","1 04 31st","1 04 31st"]`,
		`1893456000.007 | date("ss.SSS")`:                                               "00.007",
		`"2030-01-01T10:00:00+02:00" < "2030-01-01T09:00:00Z"`:                          "true",
		`"2030-01-01T09:00:00.5Z" > "2030-01-01T09:00:00Z"`:                             "true",
	})
	checkFails(t, map[string]string{
		`"31.01.2027" | date`:                                            "parseDate",
		`"2027-02-29" | date`:                                            "has no day 29",
		`20270131 | date`:                                                `parseDate("YYYYMMDD")`,
		`"2027-01-31" | date("YYYY-ww")`:                                 `"ww", which is no token`,
		`"9999-12-31" | dateAdd("1d")`:                                   "year 10000",
		`"2027-01-31" | dateAdd(1e30, "s")`:                              "years away",
		`data.gone | parseDate("YYYY")`:                                  "no date",
		`"28.3.2027 2:30" | parseDate("D.M.YYYY H:mm", "Europe/Berlin")`: "clocks in Europe/Berlin skip",
		`"31.02.2027" | parseDate("DD.MM.YYYY")`:                         "February 2027 has no day 31",
	})
}
