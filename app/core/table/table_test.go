package table_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/table"
	"millrace/app/core/value"
)

func checkCSV(t *testing.T, text, want string) {
	t.Helper()
	list, err := table.FromCSV(text)
	if got := string(value.Encode(list)); got != want || err != nil {
		t.Errorf("%q\n got %s, %v\nwant %s", text, got, err, want)
	}
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{
		"zip,mill\n0042,Åby\n7,\"Rye, Oats\"\n",
		"zip,mill\n0042,Åby\n7,\"Rye, Oats\"",
		"\uFEFFzip;mill\r\n0042;Åby\r\n\r\n;\r\n7;Rye, Oats\r\n",
		"zip\tmill\r0042\tÅby\r7\tRye, Oats\r",
		"zip|mill\n0042|Åby\n7|Rye, Oats\n",
		"sep=:\r\nzip:mill\r\n0042:Åby\r\n7:Rye, Oats\r\n",
		"\n\nzip,mill,,\n0042,Åby,,\n7,\"Rye, Oats\",,\n,,,\n",
		"```csv\nzip,mill\n0042,Åby\n7,\"Rye, Oats\"\n```\n",
		"Our mills\nzip,mill\n0042,Åby\n7,\"Rye, Oats\"\n",
		"Our mills,\nSpring,\n,\nzip,mill\n0042,Åby\n7,\"Rye, Oats\"\n",
		"Mills, by zip\nzip;mill\n0042;Åby\n7;Rye, Oats\n",
		"zip, mill\n0042, Åby\n7, \"Rye, Oats\"\n",
		"zip , mill\n0042 , Åby\n\"7\" , \"Rye, Oats\" \n",
		",zip,mill\n,0042,Åby\n,7,\"Rye, Oats\"\n",
	} {
		checkCSV(t, text, `[{"zip":"0042","mill":"Åby"},{"zip":"7","mill":"Rye, Oats"}]`)
	}
}

func TestNoCellIsLost(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   `[]`,
		"\n,\n":                              `[]`,
		"In,,Out,\na,b,c,d\n1,2,3,4":         `[{"a":"1","b":"2","c":"3","d":"4"}]`,
		"a,b\n":                              `[]`,
		"a,b,c\n1\n2,3":                      `[{"a":"1","b":"","c":""},{"a":"2","b":"3","c":""}]`,
		"a,a,a_2,\n1,2,3,4":                  `[{"a":"1","a_3":"2","a_2":"3","column4":"4"}]`,
		",column1\nx,y":                      `[{"column1_2":"x","column1":"y"}]`,
		"a,b\n x ,\"1\r\n2\"":                `[{"a":" x ","b":"1\n2"}]`,
		"price\n1,5\n2,5":                    `[{"price":"1,5"},{"price":"2,5"}]`,
		"note\nrye\na;b\noats":               `[{"note":"rye"},{"note":"a;b"},{"note":"oats"}]`,
		"a;b\n1,5;2,5":                       `[{"a":"1,5","b":"2,5"}]`,
		"a,b\nx;y;z,1":                       `[{"a":"x;y;z","b":"1"}]`,
		"a,b\n5\" nail,\"Big\" Jo\n1,2":      `[{"a":"5\" nail","b":"\"Big\" Jo"},{"a":"1","b":"2"}]`,
		"a,b\n\"say \"hi\" now\",2":          `[{"a":"say \"hi\" now","b":"2"}]`,
		"Yield\nfarm,2030\nÅby,4":            `[{"farm":"Åby","2030":"4"}]`,
		"Bank\nAccount,12\n\na,b,c\nx,y,z":   `[{"a":"x","b":"y","c":"z"}]`,
		"a,,c\nx,y,z\n1,2,3":                 `[{"a":"x","column2":"y","c":"z"},{"a":"1","column2":"2","c":"3"}]`,
		"a,b,\nx,y,z\n1,2,3":                 `[{"a":"x","b":"y","column3":"z"},{"a":"1","b":"2","column3":"3"}]`,
		"Sales, May\nfarm,grain,n\nÅby,x,30": `[{"farm":"Åby","grain":"x","n":"30"}]`,
	} {
		checkCSV(t, text, want)
	}
}

func TestADoubtfulTableIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n\n3,Rye, Oats\n":    "line 4 has 3 cells, but the header in line 1 has 2",
		"a,b\n1,\"Rye\n2,Oats\n":       "line 2 has a quote that is never closed",
		"a,b\n1,\"Rye\n2,\"Oats\"\n":   "line 2 has a quote that is never closed",
		strings.Repeat("a,", 1100_000): "over a million cells",
	} {
		if _, err := table.FromCSV(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
	padded := strings.Repeat("a,", 2000) + strings.Repeat("\n1", 2000)
	if _, err := table.FromCSV(padded); !errors.Is(err, table.ErrTooLarge) {
		t.Errorf("short rows below a long header: %v", err)
	}
}

func TestObjectsKeepTheTypesOfCells(t *testing.T) {
	list, err := table.Objects([][]any{nil, {"Stock"}, {}, {"a", "b"}, {value.Int(1)}, {nil}, {true, "x", "note"}})
	const want = `[{"a":1,"b":null,"column3":null},{"a":true,"b":"x","column3":"note"}]`
	if got := value.Encode(list); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestToCSV(t *testing.T) {
	for given, want := range map[value.JSON]string{
		`[]`:                                     "",
		`[{"a":1.50},{"b":[1,2],"a":null}]`:      "a,b\n1.50,\n,\"[1,2]\"\n",
		`[["=1+1","@a","+1","-a"," =b","-1+2"]]`: "'=1+1,'@a,'+1,'-a,' =b,'-1+2\n",
		`[[-5,"-5","-1,5",9007199254740993]]`:    "-5,-5,\"-1,5\",9007199254740993\n",
		`{"=a":"b;c"}`:                           "'=a\n\"b;c\"\n",
	} {
		rows, _ := given.Value()
		if got, err := table.ToCSV(rows); got != want || err != nil {
			t.Errorf("%s: got %q, %v", given, got, err)
		}
	}
	for _, rows := range []any{"a,b", []any{value.NewObject(), "x"}} {
		if _, err := table.ToCSV(rows); err == nil {
			t.Errorf("%v was written", rows)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-c1=;,"]{1,3}`)
		names := rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "names")
		cell := rapid.StringMatching(`[a1é=+'",;|\t\n -]{0,5}`)
		rows := []any{}
		for range rapid.IntRange(0, 5).Draw(t, "rows") {
			row := value.NewObject()
			all := ""
			for _, name := range names {
				row.Set(name, cell.Draw(t, "cell"))
				all += row.Text(name)
			}
			if strings.TrimSpace(all) != "" {
				rows = append(rows, row)
			}
		}
		text, _ := table.ToCSV(rows)
		got, err := table.FromCSV(text)
		if err != nil || value.Encode(got) != value.Encode(rows) {
			t.Fatalf("%q gave %s, %v", text, value.Encode(got), err)
		}
	})
}

func FuzzFromCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"2\"", "sep=;\nT\n\na; b\r\"x\" y;'=1", "a,a,\n\"1\" ,2\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := table.FromCSV(text)
		for _, row := range list {
			if row.(*value.Object).Len() != list[0].(*value.Object).Len() {
				t.Fatalf("the rows have different keys: %s", value.Encode(list))
			}
		}
	})
}
