package query

import (
	"context"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/table"
)

func TestCallersShareTablesAndSeeOnlyTheirOwn(t *testing.T) {
	reads := 0
	sales := folder{"sales.csv": "yen\n1\n2\n"}.files()[0]
	read := sales.Table
	sales.Table = func(ctx context.Context) (*table.Table, error) {
		reads++
		return read(ctx)
	}
	first := []File{sales}
	second := append(folder{"costs.csv": "yen\n7\n"}.files(), sales)
	third := folder{"costs.csv": "dollars\n9\n"}.files()

	d := open(t)
	for _, step := range []struct {
		files     []File
		sql, want string
	}{
		{first, "SELECT sum(yen) FROM sales", "3"},
		{first, "DESCRIBE sales", "yen"},
		{second, "SELECT sum(yen) FROM costs", "7"},
		{first, "SELECT count(*) FROM costs", "there is no table"},
		{second, "SELECT sum(yen) FROM costs", "7"},
		{first, "SELECT count(*) FROM main.[COSTS]", "a name with a dot"},
		{second, "SELECT sum(yen) FROM costs", "7"},
		{first, "SELECT 7 IN 'costs'", "there is no table"},
		{second, "SELECT sum(yen) FROM costs", "7"},
		{third, "SELECT sum(dollars) FROM costs", "9"},
		{third, "DESCRIBE sales", "there is no table"},
		{second, "SELECT sum(yen) FROM sales", "3"},
		{second, "DESCRIBE sales", "yen"},
	} {
		result, err := d.Run(t.Context(), step.files, step.sql, usualLimits)
		if err != nil {
			contains(t, err.Error(), step.want)
			continue
		}
		contains(t, rowsOf(result)+result.Description, step.want)
	}
	if reads != 2 {
		t.Errorf("sales.csv was read %d times, want once to load it and once to describe it", reads)
	}
}
