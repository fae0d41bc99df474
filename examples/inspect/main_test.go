package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/xuri/excelize/v2"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"inspect": main}) }

func TestCommandLine(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		book := excelize.NewFile()
		for cell, row := range map[string][]any{"B2": {"id", "title"}, "B3": {7, " Café, north"}, "B4": {8, "Dunes"}} {
			if err := book.SetSheetRow("Sheet1", cell, &row); err != nil {
				return err
			}
		}
		if err := book.SaveAs(env.WorkDir + "/in.xlsx"); err != nil {
			return err
		}
		return os.WriteFile(env.WorkDir+"/latin.csv", []byte("id;title\r7;Caf\xE9, north\r8;Dunes\r"), 0o600)
	}})
}
