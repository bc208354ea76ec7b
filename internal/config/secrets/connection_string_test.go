package secrets

import "testing"

func TestConnectionStringPasswordIsFoundCompletely(t *testing.T) {
	t.Parallel()
	for _, expected := range []string{
		"Server=x;User Id=sa;Password=«pa ss»;",
		"Server=x; Password = «pa ss»",
		"Server=x;Pwd=«a,b[c]'d=e»;Encrypt=true",
		`Server=x;Password="«a;b""c d»";Port=1`,
		"Driver={ODBC Driver 18};PWD={«a;b}}c»};UID=sa",
		"Server=${HOST};Password=«pa ss»",
		"--connection=Server=x;Password=«pa ss»;",
		"jdbc:sqlserver://db:1433;user=sa;password=«pa ss»;encrypt=true",
		`{"connection": "Server=x;Password=«pa ss»;", "region": "eu"}`,
		"Server=x;Initial Catalog=my db;Integrated Security=true",
		"cd /srv; TOKEN=«hush» srv --port 1",
	} {
		value := stripMarkers(expected)
		if actual := markSpans(value, FindCredentials("CS", value)); actual != expected {
			t.Errorf("FindCredentials marks %s, expected %s", actual, expected)
		}
	}
}
