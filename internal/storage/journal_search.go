package storage

import (
	"context"
	"database/sql"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// A search looks first in a run's own row, which has the start of its first message
// and is in the index of listings. Only a long message or a follow-up has a row in
// shirabe_message_words as well.

// messageKind is the kind of the entries that can hold a message.
const messageKind = "said"

// SearchText returns what a run's own row stores of its task, for a search.
func SearchText(task string) string {
	// Folding can lengthen a task, and PostgreSQL can index only so long a row.
	const maxBytes = 1500
	text := fold(task)
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// SearchWords splits a search into the words to look for.
func SearchWords(search string) []string { return strings.Fields(fold(search)) }

// fold removes differences of case and width.
func fold(text string) string { return strings.ToLower(norm.NFKC.String(sqldb.Text(text))) }

// AddSearch narrows conditions on the runs r to those whose messages have all the
// words of a search.
func (j *Journal) AddSearch(ctx context.Context, where *sqldb.Conditions, search string) error {
	words := SearchWords(search)
	if len(words) == 0 {
		return nil
	}
	inMessages := "EXISTS (SELECT 1 FROM shirabe_message_words m WHERE m.run = r.num AND " + j.db.Contains("m.words", "?") + ")"
	for _, word := range words {
		where.Add("("+j.db.Contains("r.search", "?")+" OR "+inMessages+")", word, word)
	}
	return j.indexOldRuns(ctx)
}

// searchInserts makes the messages of a commit searchable.
func searchInserts(run int64, c shirabe.Commit) (batch []sqldb.Statement) {
	if c.Run.Parent != "" {
		return nil
	}
	for _, e := range c.Entries {
		if e.Kind == messageKind {
			batch = append(batch, wordInserts(run, SearchText(c.Run.Task), e)...)
		}
	}
	return batch
}

// wordInserts stores the words of an entry, if it is a message and the run's own
// searchText lacks some of it. An entry that cannot be read is left unsearchable.
func wordInserts(run int64, searchText string, e shirabe.Entry) []sqldb.Statement {
	update, err := shirabe.ReadUpdate(e)
	if err != nil || update.Kind != shirabe.StepMessage {
		return nil
	}
	text := fold(update.Text)
	if strings.Contains(searchText, text) {
		return nil
	}
	const insert = `INSERT INTO shirabe_message_words (run, seq, words)
		SELECT num, $1, $2 FROM shirabe_runs WHERE num = $3 ON CONFLICT DO NOTHING`
	return []sqldb.Statement{sqldb.Bind(insert, e.Seq, distinctWords(text), run)}
}

// distinctWords shortens a text and loses no match, since no word of a search has a space.
func distinctWords(text string) string {
	var words []string
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		if !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// indexOldRuns makes the messages of the runs from before format 4 searchable. Once
// that is done, it costs one read.
func (j *Journal) indexOldRuns(ctx context.Context) error {
	for {
		var runs []int64
		var batch []sqldb.Statement
		err := j.db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			runs, err = sqldb.Numbers(ctx, tx, sqldb.Bind("SELECT run FROM shirabe_unsearched ORDER BY run LIMIT $1", runsPerTransaction))
			if err != nil || len(runs) == 0 {
				return err
			}
			batch, err = wordInsertsOfStored(ctx, tx, runs)
			return err
		})
		if err != nil || len(runs) == 0 {
			return err
		}
		batch = append(batch, sqldb.Bind("DELETE FROM shirabe_unsearched WHERE run <= $1", runs[len(runs)-1]))
		if err := j.db.Commit(ctx, sqldb.SurviveCrash, batch...); err != nil {
			return err
		}
	}
}

func wordInsertsOfStored(ctx context.Context, tx *sql.Tx, runs []int64) (batch []sqldb.Statement, err error) {
	query := sqldb.Bind(`
		SELECT r.num, r.search, e.seq, e.data, e.body FROM shirabe_runs r JOIN shirabe_entries e ON e.run = r.num
		WHERE e.kind = $1 AND r.num IN `+sqldb.List(runs), messageKind)
	err = sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
		var run int64
		var searchText string
		e := shirabe.Entry{Kind: messageKind}
		if err := rows.Scan(&run, &searchText, &e.Seq, &e.Data, &e.Body); err != nil {
			return err
		}
		batch = append(batch, wordInserts(run, searchText, e)...)
		return nil
	})
	return batch, err
}
